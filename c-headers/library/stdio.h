/* <stdio.h>. A stream is an opaque object, which `fclose` ends. */

char __model_standard_streams[3][1024];
void *const stdin = __model_standard_streams[0];
void *const stdout = __model_standard_streams[1];
void *const stderr = __model_standard_streams[2];

void *fopen(const char * array path, const char * array mode)
pre(path != 0; __surec_live(path); isNullTerminated(path))
pre(mode != 0; __surec_live(mode); isNullTerminated(mode))
{
    return __surec_choose_int() ? 0 : __surec_allocate(sizeof __model_standard_streams[0]);
}

void *fdopen(int descriptor, const char * array mode)
pre(mode != 0; __surec_live(mode); isNullTerminated(mode))
{
    return fopen(mode, mode);
}

void *tmpfile(void)
{
    return fopen("", "");
}

/* The stream keeps a buffer that it is given, which no clause can say, so that is never proved. */
int __model_buffer_outlives(void *stream) writes();

int setvbuf(void *stream, char * array buffer, int mode, size_t size)
writes()
pre(stream != 0; __surec_live(stream); buffer == 0 || (size <= buffer.lim && __model_buffer_outlives(stream)));

void setbuf(void *stream, char * array buffer)
writes()
pre(stream != 0; __surec_live(stream); buffer == 0 || __model_buffer_outlives(stream));

int fclose(void *stream)
pre(stream != 0; __surec_live(stream))
{
    if (__surec_freeable(stream))
        __surec_free(stream);
    return fflush(0);
}

int fflush(void *stream) writes() pre(__surec_live(stream)) post(result in (-1)..0);
int feof(void *stream) writes() pre(stream != 0; __surec_live(stream));
int ferror(void *stream) writes() pre(stream != 0; __surec_live(stream));
int fileno(void *stream) writes() pre(stream != 0; __surec_live(stream)) post(result >= -1);
void clearerr(void *stream) writes() pre(stream != 0; __surec_live(stream));
void rewind(void *stream) writes() pre(stream != 0; __surec_live(stream));
int fseek(void *stream, long offset, int origin) writes() pre(stream != 0; __surec_live(stream));
long ftell(void *stream) writes() pre(stream != 0; __surec_live(stream)) post(result >= -1);

int getchar(void) writes() post(result in (-1)..255);
int getc(void *stream) writes() pre(stream != 0; __surec_live(stream)) post(result in (-1)..255);
int fgetc(void *stream) writes() pre(stream != 0; __surec_live(stream)) post(result in (-1)..255);
int putchar(int c) writes() post(result == -1 || result == (unsigned char)c);

int putc(int c, void *stream)
writes()
pre(stream != 0; __surec_live(stream))
post(result == -1 || result == (unsigned char)c);

int fputc(int c, void *stream)
writes()
pre(stream != 0; __surec_live(stream))
post(result == -1 || result == (unsigned char)c);

int ungetc(int c, void *stream)
writes()
pre(stream != 0; __surec_live(stream))
post(result == -1 || result == (unsigned char)c);

int puts(const char * array s)
writes()
pre(s != 0; __surec_live(s); isNullTerminated(s))
post(result >= -1);

int fputs(const char * array s, void *stream)
writes()
pre(s != 0; __surec_live(s); isNullTerminated(s); stream != 0; __surec_live(stream))
post(result >= -1);

void perror(const char * array s)
writes()
pre(__surec_live(s); s == 0 || isNullTerminated(s));

int remove(const char * array path)
writes()
pre(path != 0; __surec_live(path); isNullTerminated(path));

int rename(const char * array from, const char * array to)
writes()
pre(from != 0; __surec_live(from); isNullTerminated(from); to != 0; __surec_live(to); isNullTerminated(to));

int __model_read_line(char * array to, int n)
writes(to[0..(n - 1)])
post(result != 0 => __surec_strlen(to) < n);

char *fgets(char * array to, int n, void *stream)
pre(to != 0; __surec_live(to); __surec_writable(to); n in 1..to.lim; stream != 0; __surec_live(stream))
{
    return __model_read_line(to, n) ? to : 0;
}

size_t fread(unsigned char * array to, size_t size, size_t count, void *stream)
pre(to != 0; __surec_live(to); __surec_writable(to); size * count <= to.lim; stream != 0; __surec_live(stream))
{
    size_t whole = __model_up_to(count);
    __model_may_write(to, size * count);
    __model_write(to, size * whole);
    return whole;
}

size_t fwrite(const unsigned char * array from, size_t size, size_t count, void *stream)
writes()
pre(from != 0; __surec_live(from); size * count <= from.lim; stream != 0; __surec_live(stream))
pre(forall k in 0..(size * count - 1) :- __surec_initialised(from + k))
post(result <= count);

/* Nothing is known of it, so a clause that calls it is never proved and never seen to fail. */
int __model_output_fits(const char *to) writes();

int printf(const char * array format, ...)
writes()
pre(format != 0; __surec_live(format); isNullTerminated(format));

int fprintf(void *stream, const char * array format, ...)
writes()
pre(stream != 0; __surec_live(stream); format != 0; __surec_live(format); isNullTerminated(format));

int snprintf(char * array to, size_t n, const char * array format, ...)
writes(to[0..(n - 1)])
pre(n == 0 || to != 0; __surec_live(to); __surec_writable(to); n == 0 || n <= to.lim)
pre(format != 0; __surec_live(format); isNullTerminated(format))
post(n > 0 => __surec_strlen(to) < n; n > 0 && result >= 0 => __surec_strlen(to) <= result);

int sprintf(char * array to, const char * array format, ...)
writes(to[0..to.upb])
pre(to != 0; __surec_live(to); __surec_writable(to); to.lim >= 1)
pre(format != 0; __surec_live(format); isNullTerminated(format); __model_output_fits(to))
post(isNullTerminated(to); result < to.lim);

/* With a literal format, the output has from `least` to `most` characters. Only `%c` can put a zero among them. */
int __literal_sprintf(char * array to, const char * array format, long long least, long long most, int no_zero)
writes(to[0..(most < to.lim ? most : to.upb)])
pre(to != 0; __surec_live(to); __surec_writable(to); least < to.lim; most < to.lim || __model_output_fits(to))
post(isNullTerminated(to); result < to.lim; result <= most; most <= maxof(int) => result >= least)
post(result >= 0 => __surec_strlen(to) <= result; result >= 0 && no_zero != 0 => __surec_strlen(to) == result);

int __literal_snprintf(char * array to, size_t n, const char * array format, long long least, long long most, int no_zero)
writes(to[0..(n - 1)])
pre(n == 0 || to != 0; __surec_live(to); __surec_writable(to); n == 0 || n <= to.lim)
post(result <= most; most <= maxof(int) => result >= least; n > 0 => __surec_strlen(to) < n)
post(n > 0 && result >= 0 => __surec_strlen(to) <= result)
post(n > 0 && result >= 0 && no_zero != 0 => __surec_strlen(to) == (result < n ? result : n - 1));

int dprintf(int descriptor, const char * array format, ...)
writes()
pre(format != 0; __surec_live(format); isNullTerminated(format));

/* The `scanf` family has a contract only with a literal format, which has `count` conversions that store. */
int __literal_scanf(const char * array format, int count) writes() post(result in (-1)..count);

int __literal_fscanf(void *stream, const char * array format, int count)
writes()
pre(stream != 0; __surec_live(stream))
post(result in (-1)..count);

int __literal_sscanf(const char * array s, const char * array format, int count)
writes()
pre(s != 0; __surec_live(s); isNullTerminated(s))
post(result in (-1)..count);

/* A conversion that fails may have stored part of its field. */
void __model_scan_value(unsigned char * array to, size_t size, int stored)
{
    __model_may_write(to, size);
    __model_write(to, stored ? size : 0);
}

void __model_scan_text(char * array to, size_t size, int stored)
writes(to[0..(size - 1)])
post(stored != 0 => __surec_strlen(to) < size);

int vprintf(const char * array format, __builtin_va_list arguments)
writes()
pre(format != 0; __surec_live(format); isNullTerminated(format));

int vfprintf(void *stream, const char * array format, __builtin_va_list arguments)
writes()
pre(stream != 0; __surec_live(stream); format != 0; __surec_live(format); isNullTerminated(format));

int vsnprintf(char * array to, size_t n, const char * array format, __builtin_va_list arguments)
writes(to[0..(n - 1)])
pre(n == 0 || to != 0; __surec_live(to); __surec_writable(to); n == 0 || n <= to.lim)
pre(format != 0; __surec_live(format); isNullTerminated(format))
post(n > 0 => __surec_strlen(to) < n; n > 0 && result >= 0 => __surec_strlen(to) <= result);

int vsprintf(char * array to, const char * array format, __builtin_va_list arguments)
writes(to[0..to.upb])
pre(to != 0; __surec_live(to); __surec_writable(to); to.lim >= 1)
pre(format != 0; __surec_live(format); isNullTerminated(format); __model_output_fits(to))
post(isNullTerminated(to); result < to.lim);
