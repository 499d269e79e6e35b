/* Stands in front of the system's <assert.h> under analysis, so that assert looks the same with every C library. */
#undef assert

#if !defined __has_include_next
#include_next <assert.h>
#elif __has_include_next(<assert.h>)
#include_next <assert.h>
#endif

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert _surec_assert
#endif
