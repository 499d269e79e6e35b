/* The old value of a cell can lead to an object that the body never met. */
struct pair { int first, second; };
struct holder { int *link; };
struct node { int value; struct node *next; } last;

struct pair relink(struct holder *holder, int *early, struct pair given) {
    struct node own = {1, &last};
    for (int i = 0; i < 7; i++)
        if (early)
            return given;
    holder->link = &own.value; // expect: required null
    return given;
}
