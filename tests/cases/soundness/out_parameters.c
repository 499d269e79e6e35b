// An `out` parameter's target is set by every return. Of an array, only what the postcondition reads is.
#include <string.h>
#include <surec.h>

struct reading { int kind, samples[3]; unsigned flag : 1; union { char tag; int code; } extra; };

void always(_ecv_out int *p, int x)
{
    *p = x > 0;
} // expect: proved uninit

int sometimes(_ecv_out int *p, int x)
{
    if (x == 3)
        return 0; // expect: violated uninit
    *p = x;
    return 1;
}

void if_given(_ecv_out int *p)
{
    if (p)
        *p = 1;
} // expect: proved uninit

void elsewhere(_ecv_out int *p)
{
    static int spare;
    p = &spare;
    *p = 1;
} // expect: unproved uninit

void whole(_ecv_out struct reading *r)
{
    r->kind = r->flag = r->extra.tag = 0;
    for (int i = 0; i < 3; i++)
        r->samples[i] = i;
} // expect: proved uninit

void cleared(_ecv_out struct reading *r)
{
    memset(r, 0, sizeof *r);
} // expect: proved uninit

void all_but_one(_ecv_out struct reading *r)
{
    r->kind = r->flag = r->extra.tag = 0;
    r->samples[0] = r->samples[2] = 0;
} // expect: unproved uninit

void indexed(_ecv_out int *p, int n)
{
    for (int i = 0; i < n; i++)
        p[i] = 0;
}

void fill(_ecv_out char *_ecv_array text, int n) _ecv_pre(text != 0; n >= 0; n <= text.lim)
_ecv_post(_ecv_forall k in 0..(n - 1) :- text[k] == 1) // expect: proved postcondition
{
    for (int i = 0; i < n; i++)
        text[i] = 1;
}

void fill_first(_ecv_out unsigned char *_ecv_array text) _ecv_pre(text != 0; 2 <= text.lim)
_ecv_post(text[1] <= 255) // expect: violated postcondition
{
    text[0] = 1;
}

int receive(_ecv_out char *_ecv_array text, int n) _ecv_pre(n <= text.lim)
_ecv_post(_ecv_result >= 0; _ecv_result <= n; _ecv_forall k in 0..(_ecv_result - 1) :- text[k] == text[k]);
void name(_ecv_out char *_ecv_array text) _ecv_post(_ecv_isNullTerminated(text));
void measure(_ecv_out int *value, int *error) _ecv_writes(*value; *error);
struct pair { int first, second; } both(void) _ecv_post(1);

int last_received(void)
{
    char text[8];
    int count = receive(text, 4);
    return count ? text[count - 1] : 0; // expect: proved uninit
}

int past_received(void)
{
    char text[8];
    receive(text, 4);
    return text[6]; // expect: unproved uninit
}

size_t name_length(void)
{
    char text[8];
    name(text);
    return strlen(text); // expect: proved precondition
}

int neighbours(int which)
{
    struct pair own;
    measure(&own.first, &own.second);
    if (which)
        return own.first; // expect: proved uninit
    return own.second; // expect: unproved uninit
}

int returned(void)
{
    return both().second;
}
