/* What the other files' models are made of. Nothing computes these, so a run learns nothing from them. */

size_t __model_up_to(size_t most) writes() post(result <= most);

/* The first leaves initialised bytes initialised, and the second initialises all. */
void __model_may_write(unsigned char * array to, size_t n) writes(to[0..(n - 1)]);
void __model_write(out unsigned char * array to, size_t n) writes(to[0..(n - 1)]);

int __model_is_initialised(const unsigned char * array s, size_t n)
writes()
post(result != 0 => (forall k in 0..(n - 1) :- __surec_initialised(s + k)))
post(result == 0 => (exists k in 0..(n - 1) :- !__surec_initialised(s + k)));
