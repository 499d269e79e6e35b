/* Stands in front of the system's <stdio.h> under analysis. Some libraries look inside their streams
 * in macros; the functions behind those have contracts. */
#include_next <stdio.h>

#if defined __NEWLIB__ || defined __AVR__
#undef clearerr
#undef feof
#undef ferror
#undef fileno
#undef getc
#undef getchar
#undef putc
#undef putchar
#endif

#if defined __NEWLIB__ && !defined __PICOLIBC__
#undef stdin
#undef stdout
#undef stderr
extern FILE *const stdin, *const stdout, *const stderr;
#define stdin stdin
#define stdout stdout
#define stderr stderr
#endif

#ifdef __AVR__
#define fprintf_P fprintf
#define fputs_P fputs
#define fscanf_P fscanf
#define printf_P printf
#define puts_P puts
#define scanf_P scanf
#define snprintf_P snprintf
#define sprintf_P sprintf
#define sscanf_P sscanf
#define vfprintf_P vfprintf
#define vsnprintf_P vsnprintf
#define vsprintf_P vsprintf
#endif
