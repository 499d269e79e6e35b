/* POSIX files and clocks. `ssize_t` is as wide as `ptrdiff_t`. */

int open(const char * array path, int flags, ...)
writes()
pre(path != 0; __surec_live(path); isNullTerminated(path))
post(result >= -1);

int close(int descriptor) writes() post(result in (-1)..0);

ptrdiff_t read(int descriptor, unsigned char * array to, size_t n)
writes(to[0..(n - 1)])
pre(n == 0 || to != 0; __surec_live(to); __surec_writable(to); n == 0 || n <= to.lim)
post(result in (-1)..n; forall k in 0..(result - 1) :- __surec_initialised(to + k));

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
