/* Stands in front of avr-libc's <avr/pgmspace.h> under analysis. Flash is read by assembly and by functions
 * of its own, which do what plain reads and the standard functions do. */
#include_next <avr/pgmspace.h>
#include <string.h>

#undef pgm_read_byte_near
#define pgm_read_byte_near(address) (*(uint8_t const *)(address))
#undef pgm_read_byte
#define pgm_read_byte(address) pgm_read_byte_near(address)
#undef pgm_read_word_near
#define pgm_read_word_near(address) (*(uint16_t const *)(address))
#undef pgm_read_word
#define pgm_read_word(address) pgm_read_word_near(address)
#undef pgm_read_dword_near
#define pgm_read_dword_near(address) (*(uint32_t const *)(address))
#undef pgm_read_dword
#define pgm_read_dword(address) pgm_read_dword_near(address)
#undef pgm_read_float_near
#define pgm_read_float_near(address) (*(float const *)(address))
#undef pgm_read_float
#define pgm_read_float(address) pgm_read_float_near(address)
#undef pgm_read_ptr_near
#define pgm_read_ptr_near(address) (*(void *const *)(address))
#undef pgm_read_ptr
#define pgm_read_ptr(address) pgm_read_ptr_near(address)

#undef PSTR
#define PSTR(text) text

#define memccpy_P memccpy
#define memchr_P memchr
#define memcmp_P memcmp
#define memcpy_P memcpy
#define memrchr_P memrchr
#define strcasecmp_P strcasecmp
#define strcat_P strcat
#define strchr_P strchr
#define strchrnul_P strchrnul
#define strcmp_P strcmp
#define strcpy_P strcpy
#define strcspn_P strcspn
#define strlcat_P strlcat
#define strlcpy_P strlcpy
#define strlen_P strlen
#define strncasecmp_P strncasecmp
#define strncat_P strncat
#define strncmp_P strncmp
#define strncpy_P strncpy
#define strnlen_P strnlen
#define strpbrk_P strpbrk
#define strrchr_P strrchr
#define strsep_P strsep
#define strspn_P strspn
#define strstr_P strstr
#define strtok_P strtok
