/* eCv's annotations, with short keywords (pre, keep, array...) as well as prefixed ones.
 * In a file that includes this header, a pointer is never null unless it is marked `null`.
 * Under an ordinary compiler every annotation vanishes. To use a keyword as a name, #undef it.
 *
 * Words such as result, old, forall and in occur only inside annotations, so they need no macro. */
#ifndef SUREC_ECV_H
#define SUREC_ECV_H

/* The guard of Escher's header, which this one replaces. */
#ifndef __ECV_H_INCLUDED__
#define __ECV_H_INCLUDED__
#endif

#include "surec.h"

#define array _ecv_array
#define null _ecv_null
#define out _ecv_out
#define spec _ecv_spec

#ifdef __SUREC__

/* With no parameter, the preprocessor keeps each line of a clause where it is. */
#define pre _ecv_pre
#define post _ecv_post
#define returns _ecv_returns
#define writes _ecv_writes
#define decrease _ecv_decrease
#define assume _ecv_assume
#define keep _ecv_keep
#define relate _ecv_relate
#define invariant _ecv_invariant
#define ghost _ecv_ghost
#define not_null _ecv_not_null

#ifndef assert
#define assert _ecv_assert
#endif

#else

/* These take a parameter, so that a variable or function called `pre` or `keep` keeps its name. */
#define pre(items)
#define post(items)
#define returns(items)
#define writes(items)
#define decrease(items)
#define assume(items)
#define keep(items)
#define relate(items)
#define invariant(items)
#define not_null(pointer) (pointer)

#if defined __cplusplus || (defined __STDC_VERSION__ && __STDC_VERSION__ >= 199901L)
#define ghost(...)
#else
#define ghost(declarations)
#endif

/* The assert of <assert.h> wins, whichever header comes first. */
#ifndef assert
#define assert(items) ((void)0)
#endif

#endif
#endif
