/* Contracts for the conventions of SV-COMP, which other verifiers share. Use `-include svcomp.h`.
   A program may declare these functions again, or define them. */
#ifndef SUREC_SVCOMP_H
#define SUREC_SVCOMP_H

#include "surec.h"

/* Each call gives any value of its type. */
_Bool __VERIFIER_nondet_bool(void) _ecv_writes();
char __VERIFIER_nondet_char(void) _ecv_writes();
unsigned char __VERIFIER_nondet_uchar(void) _ecv_writes();
short __VERIFIER_nondet_short(void) _ecv_writes();
unsigned short __VERIFIER_nondet_ushort(void) _ecv_writes();
int __VERIFIER_nondet_int(void) _ecv_writes();
unsigned int __VERIFIER_nondet_uint(void) _ecv_writes();
unsigned int __VERIFIER_nondet_unsigned(void) _ecv_writes();
long __VERIFIER_nondet_long(void) _ecv_writes();
unsigned long __VERIFIER_nondet_ulong(void) _ecv_writes();
long long __VERIFIER_nondet_longlong(void) _ecv_writes();
unsigned long long __VERIFIER_nondet_ulonglong(void) _ecv_writes();
__SIZE_TYPE__ __VERIFIER_nondet_size_t(void) _ecv_writes();
float __VERIFIER_nondet_float(void) _ecv_writes();
double __VERIFIER_nondet_double(void) _ecv_writes();

/* Only the runs on which the condition holds go on. */
void __VERIFIER_assume(int condition) _ecv_writes() _ecv_post(condition != 0);

void __VERIFIER_assert(int condition) _ecv_pre(condition != 0);

/* No run may get here. */
void reach_error(void) _ecv_pre(0);
void __VERIFIER_error(void) _ecv_pre(0);

#endif
