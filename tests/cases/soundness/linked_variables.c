// Where the program itself makes one variable lead to another, no caller can keep them apart.
#include <string.h>

struct channel { unsigned char *data; int *count; };
static const int table[4] = {1, 2, 3, 4};
void transfer(struct channel *channel);
void poll(void);

static unsigned char received[8], sent[8], spare[8];
static int events;
static struct channel input = {received, 0}, output, copied;

static void attach(struct channel *channel, const struct channel *settings) { channel->data = settings->data; }

void start(void)
{
    struct channel settings = {sent, &events};
    attach(&output, &settings);
    memcpy(&copied, &settings, sizeof copied);
    memset(spare, 0, sizeof spare);
}

int by_initialiser(void) { received[0] = 0; transfer(&input); return table[received[0]]; } // expect: unproved bounds
int by_helper(void) { sent[0] = 0; transfer(&output); return table[sent[0]]; } // expect: unproved bounds
int by_copy(void) { events = 0; transfer(&copied); return table[events]; } // expect: unproved bounds
int of_another(void) { received[0] = 0; transfer(&output); return table[received[0]]; } // expect: proved bounds
int never_linked(void) { spare[0] = 0; transfer(&copied); return table[spare[0]]; } // expect: proved bounds

static struct channel *current;
void choose(void) { current = &input; }
int by_two_links(void) { received[0] = 0; transfer(current); return table[received[0]]; } // expect: unproved bounds

static int around(struct channel *channel, unsigned char *byte) { *byte = 0; transfer(channel); return table[*byte]; }
int through_callee(void) { return around(&output, sent); } // expect: unproved precondition
int apart_in_callee(void) { return around(&output, spare); } // expect: proved precondition

static int level, hidden;
int *published = &level;
int by_global(void) { level = 0; poll(); return table[level]; } // expect: unproved bounds
int not_published(void) { hidden = 0; poll(); return table[hidden]; } // expect: proved bounds

static int cells[2], other;
static int *reader, *writer;
void rewind_both(void) { writer = cells; reader = writer; }

void by_name(void)
{
    *reader = 0;
    other = 9;
    other = table[*reader]; // expect: proved bounds
    cells[0] = 9;
    other = table[*reader]; // expect: unproved bounds
}

int by_two_pointers(void) { *reader = 0; *writer = 9; return table[*reader]; } // expect: required bounds

int outer;
static int *aimed;
void aim(void) { aimed = &outer; }
int at_global(void) { *aimed = 0; poll(); return table[*aimed]; } // expect: unproved bounds

struct node { struct node *next; int value; };
static struct { int key; struct node link; } item;
static struct node *first;
void enlist(void) { first = &item.link; }

int intrusive(void)
{
    item.link.value = 0;
    if (first)
        first->value = 9;
    return table[item.link.value]; // expect: unproved bounds
}

struct handlers { void (*on_event)(void); };
void dispatch(const struct handlers *handlers);
void call_back(void (*handler)(void));
static int pending;
static void raise_event(void) { pending = 9; }
static struct handlers handlers = {raise_event}, none;
static void (*hook)(void);
void install(void) { hook = raise_event; }

int by_table(void) { pending = 0; dispatch(&handlers); return table[pending]; } // expect: unproved bounds
int by_hook(void) { pending = 0; call_back(hook); return table[pending]; } // expect: unproved bounds
int by_empty_table(void) { pending = 0; dispatch(&none); return table[pending]; } // expect: proved bounds
