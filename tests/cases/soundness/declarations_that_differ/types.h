#include <surec.h>
typedef int _ecv_invariant(_ecv_value > 0) positive;
