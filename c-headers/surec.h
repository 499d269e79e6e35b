/* Annotations for surec, with prefixed keywords only: _ecv_pre, _ecv_keep and so on.
 * Pointers keep C's own rules, so legacy code can take one annotation at a time.
 * Under an ordinary compiler every annotation vanishes. */
#ifndef SUREC_H
#define SUREC_H

#ifdef __SUREC__

/* surec reads the keywords itself. */
#ifndef __ECV__
#define __ECV__ 1
#endif

#else

/* Qualifiers. */
#define _ecv_array
#define _ecv_null
#define _ecv_out
#define _ecv_restrict
#define _ecv_spec
#define _ecv_interrupt

/* Clauses. Their items are separated by semicolons. */
#define _ecv_pre(items)
#define _ecv_post(items)
#define _ecv_returns(item)
#define _ecv_writes(items)
#define _ecv_decrease(items)
#define _ecv_assume(items)
#define _ecv_keep(items)
#define _ecv_relate(items)
#define _ecv_invariant(items)
#define _ecv_change(items)

/* Statements and expressions. */
#define _ecv_assert(items) ((void)0)
#define _ecv_pass ((void)0)
#define _ecv_not_null(pointer) (pointer)

/* Ghost declarations may hold commas wherever the compiler has variadic macros. */
#if defined __cplusplus || (defined __STDC_VERSION__ && __STDC_VERSION__ >= 199901L)
#define _ecv_ghost(...)
#else
#define _ecv_ghost(declarations)
#endif

#endif
#endif
