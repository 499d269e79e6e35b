/* <ctype.h> in the "C" locale. An argument is EOF or an `unsigned char`. */

/* C promises only a non-zero value for true, and libraries return a bit of a 16-bit mask. */
int __model_truth(int holds)
{
    int mask = __surec_choose_int() & 0x7fff;
    return holds ? mask + (mask == 0) : 0;
}

int isalnum(int c)
pre(c in (-1)..255)
{
    return __model_truth((c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z'));
}

int isalpha(int c)
pre(c in (-1)..255)
{
    return __model_truth((c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z'));
}

int isblank(int c)
pre(c in (-1)..255)
{
    return __model_truth(c == ' ' || c == '\t');
}

int iscntrl(int c)
pre(c in (-1)..255)
{
    return __model_truth((c >= 0 && c <= 31) || c == 127);
}

int isdigit(int c)
pre(c in (-1)..255)
{
    return __model_truth(c >= '0' && c <= '9');
}

int isgraph(int c)
pre(c in (-1)..255)
{
    return __model_truth(c >= '!' && c <= '~');
}

int islower(int c)
pre(c in (-1)..255)
{
    return __model_truth(c >= 'a' && c <= 'z');
}

int isprint(int c)
pre(c in (-1)..255)
{
    return __model_truth(c >= ' ' && c <= '~');
}

int ispunct(int c)
pre(c in (-1)..255)
{
    return __model_truth((c >= '!' && c <= '/') || (c >= ':' && c <= '@')
                         || (c >= '[' && c <= '`') || (c >= '{' && c <= '~'));
}

int isspace(int c)
pre(c in (-1)..255)
{
    return __model_truth(c == ' ' || (c >= '\t' && c <= '\r'));
}

int isupper(int c)
pre(c in (-1)..255)
{
    return __model_truth(c >= 'A' && c <= 'Z');
}

int isxdigit(int c)
pre(c in (-1)..255)
{
    return __model_truth((c >= '0' && c <= '9') || (c >= 'A' && c <= 'F') || (c >= 'a' && c <= 'f'));
}

int isascii(int c)
{
    return __model_truth(c >= 0 && c <= 127);
}

int tolower(int c)
pre(c in (-1)..255)
{
    return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c;
}

int toupper(int c)
pre(c in (-1)..255)
{
    return c >= 'a' && c <= 'z' ? c - ('a' - 'A') : c;
}
