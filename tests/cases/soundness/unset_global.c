/* Copying a struct can leave part of a global uninitialised. */
struct pair { int first, second; } saved;

int second(void) {
    const int *member = &saved.second;
    return *member;
}

int copies_half(void) {
    struct pair half;
    half.first = 1;
    saved = half;
    return second(); // expect: violated precondition
}
