// An address may lie just past the end of an array, but no element is there to have members.
struct pair { int first, second; };
struct holder { struct pair pairs[2]; int tail[2]; };

struct pair pairs[4];
struct holder holders[2];

struct pair *end(void) { return &pairs[4]; } // expect: proved bounds
int *end_of_member(void) { return &holders[1].tail[2]; } // expect: proved bounds
int *last(void) { return &pairs[3].first; } // expect: proved bounds

int *past(void) { return &pairs[4].first; } // expect: violated bounds
int *inner_past(void) { return &holders[0].pairs[2].first; } // expect: violated bounds

int *first_of(struct pair *list, int at) { return &list[at].first; }
int *inside(void) { return first_of(pairs, 3); }
int *outside(void) { return first_of(pairs, 4); } // expect: violated precondition
