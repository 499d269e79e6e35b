// Nothing shows that a function with no body meets the written precondition of a function that it is handed.
#include <surec.h>

typedef int handler(int);
struct operations {
    handler *first;
};

void visit(handler *each);
void notify(void (*each)(long));
void mount(const struct operations *operations);

static int share(int parts) _ecv_pre(parts > 0)
{
    return 100 / parts;
}

static int halve(int value) _ecv_pre(1)
{
    return value / 2;
}

static const struct operations demanding = {share}, content = {halve};

void hand_over(void)
{
    visit(halve);
    mount(&content);
    visit(share);      // expect: unproved unsupported
    mount(&demanding); // expect: unproved unsupported
}

void pass_on(handler *each, void (*of_another_type)(long))
{
    notify(of_another_type);
    visit(each); // expect: unproved unsupported
}
