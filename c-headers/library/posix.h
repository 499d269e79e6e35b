/* POSIX files and clocks. `ssize_t` is as wide as `ptrdiff_t`. */

int open(const char * array path, int flags, ...)
writes()
pre(path != 0; __surec_live(path); isNullTerminated(path))
post(result >= -1);

int close(int descriptor) writes() post(result in (-1)..0);

ptrdiff_t __model_transferred(size_t n) writes() post(result in (-1)..n);

ptrdiff_t read(int descriptor, unsigned char * array to, size_t n)
pre(n == 0 || to != 0; __surec_live(to); __surec_writable(to); n == 0 || n <= to.lim)
{
    ptrdiff_t count = __model_transferred(n);
    __model_may_write(to, n);
    __model_write(to, count > 0 ? (size_t)count : 0);
    return count;
}

ptrdiff_t write(int descriptor, const unsigned char * array from, size_t n)
writes()
pre(n == 0 || from != 0; __surec_live(from); n == 0 || n <= from.lim)
pre(forall k in 0..(n - 1) :- __surec_initialised(from + k))
post(result in (-1)..n);

long long lseek(int descriptor, long long offset, int origin) writes() post(result >= -1);
long long lseek64(int descriptor, long long offset, int origin) writes() post(result >= -1);

int unlink(const char * array path)
writes()
pre(path != 0; __surec_live(path); isNullTerminated(path))
post(result in (-1)..0);

unsigned sleep(unsigned seconds) writes() post(result <= seconds);
int usleep(unsigned long microseconds) writes() post(result in (-1)..0);

_Noreturn void _exit(int status) writes();

int isatty(int descriptor) writes() post(result in 0..1);
int getpid(void) writes() post(result > 0);
