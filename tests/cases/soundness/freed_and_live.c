/* What a callee frees must be apart from what it only needs to be live. */
#include <stdio.h>
#include <stdlib.h>

void free_then_flush(char *block, FILE *stream) {
    free(block);
    fflush(stream);
}

void one_block(void) {
    void *block = malloc(8);
    free_then_flush(block, block); // expect: violated precondition
}
