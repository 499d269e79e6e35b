// What a function with no body returns as constant may be read, and not written.
#include <stdlib.h>
#include <string.h>
#include <surec.h>

const int *setting(void) _ecv_post(_ecv_result != 0);
int *scratch(void) _ecv_post(_ecv_result != 0);

void in_scratch(void) { *scratch() = *setting(); } // expect: proved read-only
void in_setting(void) { *(int *)setting() = 1; } // expect: unproved read-only
void in_message(void) { *strerror(1) = 0; } // expect: unproved read-only

void in_environment(void)
{
    char *home = getenv("HOME");
    if (home)
        *home = 0; // expect: unproved read-only
}
