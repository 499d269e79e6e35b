// A function may leave it to its callers that two areas are apart, but not where one lies within the other.
#include <surec.h>

struct box { int *content; };
int count;
struct box shared;
static int own;

void poll(void);
void any_int(void) _ecv_writes(_ecv_some(int));
int *find(void) _ecv_writes() _ecv_post(_ecv_result != 0);

int around_poll(int *p) { *p = 1; poll(); return 1 / *p; }
int around_any(int *p) { *p = 1; any_int(); return 1 / *p; }
int around_find(int *p) { *p = 1; *find() = 0; return 1 / *p; }

int of_parameter(int *p) { return around_poll(p); } // expect: required precondition
int of_static(void) { return around_poll(&own); } // expect: proved precondition
int of_global(void) { return around_poll(&count); } // expect: unproved precondition
int of_any(void) { return around_any(&count); } // expect: unproved precondition
int of_found(void) { return around_find(&count); } // expect: unproved precondition

int content_around_poll(struct box *box) { if (!box->content) return 0; *box->content = 1; poll(); return 1 / *box->content; }
int of_global_content(void) { return content_around_poll(&shared); } // expect: unproved precondition

void keep(int *p) _ecv_writes(_ecv_some(void));

int kept(void)
{
    int x;
    keep(&x);
    x = 1;
    *find() = 0;
    return 1 / x; // expect: unproved div-zero
}
