/* <string.h> and <strings.h>. A search returns a pointer by way of an index, so that the result
   keeps the bounds of the argument. */

void *memcpy(void * array to, const void * array from, size_t n)
pre(to != 0; from != 0; __surec_live(to); __surec_live(from); __surec_writable(to))
pre(n <= to.lim; n <= from.lim; disjoint(to[0..(n - 1)], from[0..(n - 1)]))
{
    __surec_copy(to, from, n);
    return to;
}

void *memmove(void * array to, const void * array from, size_t n)
pre(to != 0; from != 0; __surec_live(to); __surec_live(from); __surec_writable(to))
pre(n <= to.lim; n <= from.lim)
{
    __surec_copy(to, from, n);
    return to;
}

void *mempcpy(void * array to, const void * array from, size_t n)
pre(to != 0; from != 0; __surec_live(to); __surec_live(from); __surec_writable(to))
pre(n <= to.lim; n <= from.lim; disjoint(to[0..(n - 1)], from[0..(n - 1)]))
{
    __surec_copy(to, from, n);
    return (char *)to + n;
}

void bcopy(const void * array from, void * array to, size_t n)
pre(to != 0; from != 0; __surec_live(to); __surec_live(from); __surec_writable(to))
pre(n <= to.lim; n <= from.lim)
{
    __surec_copy(to, from, n);
}

void *memset(void * array to, int byte, size_t n)
pre(to != 0; __surec_live(to); __surec_writable(to); n <= to.lim)
{
    __surec_fill(to, (unsigned char)byte, n);
    return to;
}

void bzero(void * array to, size_t n)
pre(to != 0; __surec_live(to); __surec_writable(to); n <= to.lim)
{
    __surec_fill(to, 0, n);
}

void explicit_bzero(void * array to, size_t n)
pre(to != 0; __surec_live(to); __surec_writable(to); n <= to.lim)
{
    __surec_fill(to, 0, n);
}

int memcmp(const unsigned char * array a, const unsigned char * array b, size_t n)
writes()
pre(a != 0; b != 0; __surec_live(a); __surec_live(b); n <= a.lim; n <= b.lim)
pre(forall k in 0..(n - 1) :- __surec_initialised(a + k))
pre(forall k in 0..(n - 1) :- __surec_initialised(b + k))
post(result == 0 => (forall k in 0..(n - 1) :- a[k] == b[k]))
post(result != 0 => (exists k in 0..(n - 1) :- a[k] != b[k]))
{
    for (size_t k = 0; k < n; k++)
        if (a[k] != b[k])
            return a[k] - b[k];
    return 0;
}

/* The index of the first such byte, or n. */
size_t __model_find_byte(const unsigned char * array s, unsigned char byte, size_t n)
writes()
post(result <= n; result <= s.lim; result < n => s[result] == byte)
post(forall k in 0..(result - 1) :- s[k] != byte)
{
    size_t k = 0;
    while (k < n && s[k] != byte)
        k++;
    return k;
}

/* It stops at the first match, so n may exceed the array where there is one. */
void *memchr(const unsigned char * array s, int byte, size_t n)
pre(s != 0; __surec_live(s))
pre(n <= s.lim || (exists k in 0..s.upb :- s[k] == (unsigned char)byte))
pre(forall k in 0..((n <= s.lim ? n : s.lim) - 1) :-
        __surec_initialised(s + k) || (exists j in 0..(k - 1) :- s[j] == (unsigned char)byte))
{
    size_t k = __model_find_byte(s, (unsigned char)byte, n);
    return k < n ? (void *)(s + k) : 0;
}

/* The index after the last such byte, or 0. */
size_t __model_find_byte_back(const unsigned char * array s, unsigned char byte, size_t n)
writes()
post(result <= n; result > 0 => s[result - 1] == byte)
post(forall k in result..(n - 1) :- s[k] != byte)
{
    while (n > 0 && s[n - 1] != byte)
        n--;
    return n;
}

void *memrchr(const unsigned char * array s, int byte, size_t n)
pre(s != 0; __surec_live(s); n <= s.lim; forall k in 0..(n - 1) :- __surec_initialised(s + k))
{
    size_t k = __model_find_byte_back(s, (unsigned char)byte, n);
    return k > 0 ? (void *)(s + k - 1) : 0;
}

/* It may stop early, but is asked for the room that it needs if it does not. */
int __model_stops_early(const void *from) writes();

void *memccpy(unsigned char * array to, const unsigned char * array from, int byte, size_t n)
pre(to != 0; from != 0; __surec_live(to); __surec_live(from); __surec_writable(to))
pre((n <= to.lim && n <= from.lim && disjoint(to[0..(n - 1)], from[0..(n - 1)])) || __model_stops_early(from))
{
    size_t k = __model_find_byte(from, (unsigned char)byte, n);
    __surec_copy(to, from, k < n ? k + 1 : n);
    return k < n ? to + k + 1 : 0;
}

size_t strlen(const char * array s)
pre(s != 0; __surec_live(s); isNullTerminated(s))
{
    return __surec_strlen(s);
}

size_t __model_length_within(const char * array s, size_t n)
{
    size_t length = __surec_strlen(s);
    return length < n ? length : n;
}

size_t strnlen(const char * array s, size_t n)
pre(s != 0; __surec_live(s))
pre(isNullTerminated(s) || (n <= s.lim && (forall k in 0..(n - 1) :- __surec_initialised(s + k))))
{
    return __model_length_within(s, n);
}

char *strcpy(char * array to, const char * array from)
pre(to != 0; from != 0; __surec_live(to); __surec_live(from); __surec_writable(to))
pre(isNullTerminated(from); __surec_strlen(from) < to.lim)
pre(disjoint(to[0..__surec_strlen(from)], from[0..__surec_strlen(from)]))
{
    __surec_copy(to, from, __surec_strlen(from) + 1);
    return to;
}

char *stpcpy(char * array to, const char * array from)
pre(to != 0; from != 0; __surec_live(to); __surec_live(from); __surec_writable(to))
pre(isNullTerminated(from); __surec_strlen(from) < to.lim)
pre(disjoint(to[0..__surec_strlen(from)], from[0..__surec_strlen(from)]))
{
    size_t length = __surec_strlen(from);
    __surec_copy(to, from, length + 1);
    return to + length;
}

char *strncpy(char * array to, const char * array from, size_t n)
pre(to != 0; from != 0; __surec_live(to); __surec_live(from); __surec_writable(to); n <= to.lim)
pre(isNullTerminated(from) || (n <= from.lim && (forall k in 0..(n - 1) :- __surec_initialised(from + k))))
pre(disjoint(to[0..(n - 1)], from[0..(__surec_strlen(from) < n ? __surec_strlen(from) : n - 1)]))
{
    size_t length = __model_length_within(from, n);
    __surec_copy(to, from, length);
    __surec_fill(to + length, 0, n - length);
    return to;
}

char *stpncpy(char * array to, const char * array from, size_t n)
pre(to != 0; from != 0; __surec_live(to); __surec_live(from); __surec_writable(to); n <= to.lim)
pre(isNullTerminated(from) || (n <= from.lim && (forall k in 0..(n - 1) :- __surec_initialised(from + k))))
pre(disjoint(to[0..(n - 1)], from[0..(__surec_strlen(from) < n ? __surec_strlen(from) : n - 1)]))
{
    size_t length = __model_length_within(from, n);
    return strncpy(to, from, n) + length;
}

size_t strlcpy(char * array to, const char * array from, size_t size)
pre(size == 0 || to != 0; from != 0; __surec_live(to); __surec_live(from); __surec_writable(to))
pre(size == 0 || size <= to.lim; isNullTerminated(from))
pre(size == 0 || disjoint(to[0..(__surec_strlen(from) < size ? __surec_strlen(from) : size - 1)], from[0..__surec_strlen(from)]))
{
    size_t length = __surec_strlen(from);
    if (size > 0) {
        size_t kept = length < size ? length : size - 1;
        __surec_copy(to, from, kept);
        to[kept] = 0;
    }
    return length;
}

size_t strlcat(char * array to, const char * array from, size_t size)
pre(to != 0; from != 0; __surec_live(to); __surec_live(from); __surec_writable(to); size <= to.lim)
pre(isNullTerminated(to) || (forall k in 0..(size - 1) :- __surec_initialised(to + k)); isNullTerminated(from))
pre(disjoint(to[0..(size - 1)], from[0..__surec_strlen(from)]))
{
    size_t start = __model_length_within(to, size);
    return start + strlcpy(to + start, from, size - start);
}

/* In the "C" locale it copies. What does not fit leaves the array unspecified. */
size_t strxfrm(char * array to, const char * array from, size_t n)
pre(n == 0 || to != 0; from != 0; __surec_live(to); __surec_live(from); __surec_writable(to))
pre(n == 0 || n <= to.lim; isNullTerminated(from); n == 0 || disjoint(to[0..(n - 1)], from[0..__surec_strlen(from)]))
{
    size_t length = __surec_strlen(from);
    if (length < n)
        __surec_copy(to, from, length + 1);
    else
        __model_may_write((unsigned char *)to, n);
    return length;
}

char *strcat(char * array to, const char * array from)
pre(to != 0; from != 0; __surec_live(to); __surec_live(from); __surec_writable(to))
pre(isNullTerminated(to); isNullTerminated(from); __surec_strlen(to) + __surec_strlen(from) < to.lim)
pre(disjoint(to[0..(__surec_strlen(to) + __surec_strlen(from))], from[0..__surec_strlen(from)]))
{
    __surec_copy(to + __surec_strlen(to), from, __surec_strlen(from) + 1);
    return to;
}

char *strncat(char * array to, const char * array from, size_t n)
pre(to != 0; from != 0; __surec_live(to); __surec_live(from); __surec_writable(to); isNullTerminated(to))
pre(isNullTerminated(from) || (n <= from.lim && (forall k in 0..(n - 1) :- __surec_initialised(from + k))))
pre(__surec_strlen(to) + (__surec_strlen(from) < n ? __surec_strlen(from) : n) < to.lim)
pre(disjoint(to[__surec_strlen(to)..(__surec_strlen(to) + (__surec_strlen(from) < n ? __surec_strlen(from) : n))],
             from[0..(__surec_strlen(from) < n ? __surec_strlen(from) : n - 1)]))
{
    char *end = to + __surec_strlen(to);
    size_t length = __model_length_within(from, n);
    __surec_copy(end, from, length);
    end[length] = 0;
    return to;
}

char *__model_duplicate(const char * array s, size_t length)
{
    char *copy = malloc(length + 1);
    if (copy != 0) {
        __surec_copy(copy, s, length);
        copy[length] = 0;
    }
    return copy;
}

char *strdup(const char * array s)
pre(s != 0; __surec_live(s); isNullTerminated(s))
{
    return __model_duplicate(s, __surec_strlen(s));
}

char *strndup(const char * array s, size_t n)
pre(s != 0; __surec_live(s))
pre(isNullTerminated(s) || (n <= s.lim && (forall k in 0..(n - 1) :- __surec_initialised(s + k))))
{
    return __model_duplicate(s, __model_length_within(s, n));
}

int strcmp(const char * array a, const char * array b)
writes()
pre(a != 0; b != 0; __surec_live(a); __surec_live(b); isNullTerminated(a); isNullTerminated(b))
post(result == 0 => __surec_strlen(a) == __surec_strlen(b))
post(result == 0 => (forall k in 0..__surec_strlen(a) :- a[k] == b[k]))
post(result != 0 => (exists k in 0..__surec_strlen(a) :- k <= __surec_strlen(b) && a[k] != b[k]))
{
    for (size_t k = 0;; k++)
        if (a[k] != b[k] || a[k] == 0)
            return (unsigned char)a[k] - (unsigned char)b[k];
}

int strcoll(const char * array a, const char * array b)
pre(a != 0; b != 0; __surec_live(a); __surec_live(b); isNullTerminated(a); isNullTerminated(b))
{
    return strcmp(a, b);
}

int strncmp(const char * array a, const char * array b, size_t n)
writes()
pre(a != 0; b != 0; __surec_live(a); __surec_live(b))
pre(isNullTerminated(a) || (n <= a.lim && (forall k in 0..(n - 1) :- __surec_initialised(a + k))))
pre(isNullTerminated(b) || (n <= b.lim && (forall k in 0..(n - 1) :- __surec_initialised(b + k))))
post(result == 0 => __surec_strlen(a) == __surec_strlen(b) || (n <= __surec_strlen(a) && n <= __surec_strlen(b)))
post(result == 0 => (forall k in 0..((__surec_strlen(a) < n ? __surec_strlen(a) : n) - 1) :- a[k] == b[k]))
post(result != 0 => (exists k in 0..(n - 1) :- k <= __surec_strlen(a) && k <= __surec_strlen(b) && a[k] != b[k]))
{
    for (size_t k = 0; k < n; k++)
        if (a[k] != b[k] || a[k] == 0)
            return (unsigned char)a[k] - (unsigned char)b[k];
    return 0;
}

int strcasecmp(const char * array a, const char * array b)
writes()
pre(a != 0; b != 0; __surec_live(a); __surec_live(b); isNullTerminated(a); isNullTerminated(b))
post(result == 0 => __surec_strlen(a) == __surec_strlen(b))
{
    for (size_t k = 0;; k++) {
        int difference = tolower((unsigned char)a[k]) - tolower((unsigned char)b[k]);
        if (difference != 0 || a[k] == 0)
            return difference;
    }
}

int strncasecmp(const char * array a, const char * array b, size_t n)
writes()
pre(a != 0; b != 0; __surec_live(a); __surec_live(b))
pre(isNullTerminated(a) || (n <= a.lim && (forall k in 0..(n - 1) :- __surec_initialised(a + k))))
pre(isNullTerminated(b) || (n <= b.lim && (forall k in 0..(n - 1) :- __surec_initialised(b + k))))
post(result == 0 => __surec_strlen(a) == __surec_strlen(b) || (n <= __surec_strlen(a) && n <= __surec_strlen(b)))
{
    for (size_t k = 0; k < n; k++) {
        int difference = tolower((unsigned char)a[k]) - tolower((unsigned char)b[k]);
        if (difference != 0 || a[k] == 0)
            return difference;
    }
    return 0;
}

/* The index of the first such character, or of the terminator. */
size_t __model_find_first(const char * array s, char c)
writes()
post(result <= __surec_strlen(s); s[result] == c || result == __surec_strlen(s))
post(forall k in 0..(result - 1) :- s[k] != c)
{
    size_t k = 0;
    while (s[k] != 0 && s[k] != c)
        k++;
    return k;
}

char *strchr(const char * array s, int c)
pre(s != 0; __surec_live(s); isNullTerminated(s))
{
    size_t k = __model_find_first(s, (char)c);
    return s[k] == (char)c ? (char *)s + k : 0;
}

char *strchrnul(const char * array s, int c)
pre(s != 0; __surec_live(s); isNullTerminated(s))
{
    return (char *)s + __model_find_first(s, (char)c);
}

/* The index of the last such character, or 0. */
size_t __model_find_last(const char * array s, char c)
writes()
post(result <= __surec_strlen(s); s[result] == c || result == 0)
post(forall k in (result + 1)..__surec_strlen(s) :- s[k] != c)
{
    size_t k = __surec_strlen(s);
    while (k > 0 && s[k] != c)
        k--;
    return k;
}

char *strrchr(const char * array s, int c)
pre(s != 0; __surec_live(s); isNullTerminated(s))
{
    size_t k = __model_find_last(s, (char)c);
    return s[k] == (char)c ? (char *)s + k : 0;
}

size_t strspn(const char * array s, const char * array set)
writes()
pre(s != 0; set != 0; __surec_live(s); __surec_live(set); isNullTerminated(s); isNullTerminated(set))
post(result <= __surec_strlen(s))
post(forall j in 0..(__surec_strlen(set) - 1) :- s[result] != set[j])
{
    size_t k = 0;
    while (s[k] != 0 && strchr(set, s[k]) != 0)
        k++;
    return k;
}

size_t strcspn(const char * array s, const char * array set)
writes()
pre(s != 0; set != 0; __surec_live(s); __surec_live(set); isNullTerminated(s); isNullTerminated(set))
post(result <= __surec_strlen(s))
post(exists j in 0..__surec_strlen(set) :- s[result] == set[j])
post(s[result] == 0 => result == __surec_strlen(s))
{
    size_t k = 0;
    while (strchr(set, s[k]) == 0)
        k++;
    return k;
}

char *strpbrk(const char * array s, const char * array set)
pre(s != 0; set != 0; __surec_live(s); __surec_live(set); isNullTerminated(s); isNullTerminated(set))
{
    size_t k = strcspn(s, set);
    return s[k] != 0 ? (char *)s + k : 0;
}

char *strsep(char ** array rest, const char * array set)
pre(rest != 0; __surec_live(rest); __surec_writable(rest); rest.lim >= 1; __surec_initialised(rest))
pre(__surec_live(*rest); __surec_writable(*rest); *rest == 0 || isNullTerminated(*rest))
pre(set != 0; __surec_live(set); isNullTerminated(set))
{
    char *token = *rest;
    if (token != 0) {
        char *end = token + strcspn(token, set);
        *rest = *end != 0 ? end + 1 : 0;
        *end = 0;
    }
    return token;
}

char *__model_next_token(char * array s, const char * array set, char **rest)
{
    char *token = s + strspn(s, set);
    if (*token == 0) {
        *rest = token;
        return 0;
    }
    char *end = token + strcspn(token, set);
    *rest = *end != 0 ? end + 1 : end;
    *end = 0;
    return token;
}

char *strtok_r(char * array s, const char * array set, char ** array rest)
pre(rest != 0; __surec_live(rest); __surec_writable(rest); rest.lim >= 1)
pre(set != 0; __surec_live(set); isNullTerminated(set))
pre(s == 0 || (__surec_live(s) && __surec_writable(s) && isNullTerminated(s)))
pre(s != 0 || (__surec_initialised(rest) && *rest != 0 && __surec_live(*rest) && __surec_writable(*rest)))
pre(s != 0 || isNullTerminated(*rest))
{
    return __model_next_token(s != 0 ? s : *rest, set, rest);
}

/* Where `strtok` goes on. */
char * array __strtok_rest = 0;

char *strtok(char * array s, const char * array set)
pre(set != 0; __surec_live(set); isNullTerminated(set))
pre(s == 0 || (__surec_live(s) && __surec_writable(s) && isNullTerminated(s)))
pre(s != 0 || (__strtok_rest != 0 && __surec_live(__strtok_rest) && __surec_writable(__strtok_rest)))
pre(s != 0 || isNullTerminated(__strtok_rest))
{
    return __model_next_token(s != 0 ? s : __strtok_rest, set, &__strtok_rest);
}

/* The index at which the part first occurs, or -1. */
ptrdiff_t __model_find_part(const char * array s, const char * array part)
writes()
post(result >= -1; result >= 0 => result + __surec_strlen(part) <= __surec_strlen(s))
post(result >= 0 => (forall k in 0..(__surec_strlen(part) - 1) :- s[result + k] == part[k]))
{
    size_t length = __surec_strlen(part);
    for (ptrdiff_t k = 0;; k++) {
        if (strncmp(s + k, part, length) == 0)
            return k;
        if (s[k] == 0)
            return -1;
    }
}

char *strstr(const char * array s, const char * array part)
pre(s != 0; part != 0; __surec_live(s); __surec_live(part); isNullTerminated(s); isNullTerminated(part))
{
    ptrdiff_t k = __model_find_part(s, part);
    return k >= 0 ? (char *)s + k : 0;
}

const char * array strerror(int number)
writes()
post(result != 0; __surec_live(result); isNullTerminated(result));
