/* What avr-libc and newlib add for small targets. */

/* avr-libc's standard streams, which are null until the program sets them. */
void *__iob[3] = {0};

/* How many characters a number takes. The clauses give the common bases' figures. */
size_t __model_digits(unsigned long n, int base)
writes()
post(result >= 1; base >= 2 => result <= 8 * sizeof n)
post(base == 10 => result == 1 + (n >= 10) + (n >= 100) + (n >= 1000) + (n >= 10000) + (n >= 100000) + (n >= 1000000)
                             + (n >= 10000000) + (n >= 100000000) + (n >= 1000000000) || n > 0xffffffff)
post(base >= 16 => result <= 2 + 2 * (n > 0xff) + 4 * (n > 0xffff) || n > 0xffffffff)
post(base >= 2 => result <= 8 + 8 * (n > 0xff) + 16 * (n > 0xffff) || n > 0xffffffff)
{
    size_t count = 1;
    for (; base >= 2 && n >= (unsigned long)base; n /= (unsigned long)base)
        count++;
    return count;
}

void __model_number_text(char * array to, size_t length)
writes(to[0..length])
post(__surec_strlen(to) == length);

char *itoa(int n, char * array to, int base)
pre(to != 0; __surec_live(to); __surec_writable(to); base in 2..36)
pre((n < 0 && base == 10 ? 1 + __model_digits((unsigned long)-(long long)n, 10) : __model_digits((unsigned)n, base)) < to.lim)
{
    __model_number_text(to, n < 0 && base == 10 ? 1 + __model_digits((unsigned long)-(long long)n, 10) : __model_digits((unsigned)n, base));
    return to;
}

char *ltoa(long n, char * array to, int base)
pre(to != 0; __surec_live(to); __surec_writable(to); base in 2..36)
pre((n < 0 && base == 10 ? 1 + __model_digits((unsigned long)-(long long)n, 10) : __model_digits((unsigned long)n, base)) < to.lim)
{
    __model_number_text(to, n < 0 && base == 10 ? 1 + __model_digits((unsigned long)-(long long)n, 10) : __model_digits((unsigned long)n, base));
    return to;
}

char *utoa(unsigned n, char * array to, int base)
pre(to != 0; __surec_live(to); __surec_writable(to); base in 2..36)
pre(__model_digits(n, base) < to.lim)
{
    __model_number_text(to, __model_digits(n, base));
    return to;
}

char *ultoa(unsigned long n, char * array to, int base)
pre(to != 0; __surec_live(to); __surec_writable(to); base in 2..36)
pre(__model_digits(n, base) < to.lim)
{
    __model_number_text(to, __model_digits(n, base));
    return to;
}

/* An address in the EEPROM is only a number here. */
unsigned char eeprom_read_byte(const void *address) writes();
void eeprom_write_byte(void *address, unsigned char value) writes();
void eeprom_update_byte(void *address, unsigned char value) writes();
unsigned short eeprom_read_word(const void *address) writes();
void eeprom_write_word(void *address, unsigned short value) writes();
void eeprom_update_word(void *address, unsigned short value) writes();
unsigned long eeprom_read_dword(const void *address) writes();
void eeprom_write_dword(void *address, unsigned long value) writes();
void eeprom_update_dword(void *address, unsigned long value) writes();
float eeprom_read_float(const void *address) writes();
void eeprom_write_float(void *address, float value) writes();
void eeprom_update_float(void *address, float value) writes();

void eeprom_read_block(unsigned char * array to, const void *address, size_t n)
pre(to != 0; __surec_live(to); __surec_writable(to); n <= to.lim)
{
    __model_write(to, n);
}

void eeprom_write_block(const unsigned char * array from, void *address, size_t n)
writes()
pre(from != 0; __surec_live(from); n <= from.lim);

void eeprom_update_block(const unsigned char * array from, void *address, size_t n)
writes()
pre(from != 0; __surec_live(from); n <= from.lim);

void __builtin_avr_delay_cycles(unsigned long cycles) writes();
void __builtin_avr_nop(void) writes();
void __builtin_avr_wdr(void) writes();
unsigned char __builtin_avr_swap(unsigned char x) { return (unsigned char)(x % 16 * 16 + x / 16); }
