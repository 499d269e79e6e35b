// Every node that a walk reaches is null or valid, as long as each link that was stored is.
// flags: --disable termination
#include <stdlib.h>

struct node {
    struct node *next;
    int value;
};

static int any_value(const struct node *node)
{
    int all = 0;
    for (; node != NULL; node = node->next)
        all |= node->value; // expect: proved lifetime
    return all;
}

void unlink_node(struct node **link, const struct node *gone)
{
    while (*link != NULL && *link != gone)
        link = &(*link)->next;
    if (*link != NULL)
        *link = (*link)->next; // expect: proved read-only
}

static void append(struct node *last, struct node *added)
{
    while (last->next != NULL)
        last = last->next;
    last->next = added;
}

static struct node *build(unsigned count)
{
    struct node *head = NULL;
    for (unsigned i = 0; i < count; i++) {
        struct node *added = malloc(sizeof *added);
        if (added == NULL)
            break;
        added->value = 1;
        added->next = head;
        head = added;
    }
    return head;
}

static struct node *build_without_values(unsigned count)
{
    struct node *head = NULL;
    for (unsigned i = 0; i < count; i++) {
        struct node *added = malloc(sizeof *added);
        if (added == NULL)
            break;
        added->next = head;
        head = added;
    }
    return head;
}

int built_ok(unsigned count)
{
    return any_value(build(count));
}

int built_without_values(unsigned count)
{
    return any_value(build_without_values(count)); // expect: fails precondition
}

int appended_ok(struct node *list)
{
    struct node *added = calloc(1, sizeof *added);
    append(list, added);
    return any_value(list);
}

int appended_then_freed(struct node *list)
{
    struct node *added = calloc(1, sizeof *added);
    append(list, added);
    free(added);
    return any_value(list); // expect: fails precondition
}

int appended_too_short(struct node *list)
{
    struct node *added = calloc(1, sizeof(struct node *));
    append(list, added);
    return any_value(list); // expect: fails precondition
}

int appended_without_value(struct node *list)
{
    struct node *added = malloc(sizeof *added);
    if (added == NULL)
        return 0;
    added->next = NULL;
    append(list, added);
    return any_value(list); // expect: fails precondition
}

static void append_local(struct node *list)
{
    struct node local = {NULL, 1};
    append(list, &local);
}

int appended_local(struct node *list)
{
    append_local(list);
    return any_value(list); // expect: fails precondition
}

static void scribble(unsigned char *bytes, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        bytes[i] = 0x55;
}

int link_overwritten(void)
{
    struct node third = {NULL, 3}, second = {&third, 2}, first = {&second, 1};
    scribble((unsigned char *)&third, sizeof third);
    return any_value(&first); // expect: fails precondition
}
