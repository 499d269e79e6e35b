//! Loops and claims of the shapes that invariants are guessed for, and rarer parts of the language. Each is now and
//! then a little wrong.

use crate::generator::{Feature, Generator, Kind};

/// `$` is an array and `%` its length, `@` a variable, `#` a number and `~` a comparison.
const LOOPS: [&str; 16] = [
    "{ int k = 0; for (int i = 0; i ~ %; i++) if ($[i] > #) $[k++] = $[i]; if (k > 0) @ = $[k - 1]; }",
    "{ int own[4], k = 0; for (int i = 0; i ~ %; i++) if ($[i] != #) own[k++ & 3] = i; if (k > 0) @ = own[#&1]; }",
    "{ int own[4]; for (int i = 0; i ~ %; i++) own[i] = $[i]; @ = own[#&3]; }",
    "{ int own[4]; for (int i = 0; i ~ 3; i++) { if (i > 0) @ = own[i - 1]; own[i] = #; } }",
    "for (int i = 0; i ~ %; i++) { int own[4] = {#}; own[i & 3] = $[i]; @ = own[0]; }",
    "for (int i = 0; i ~ %; i++) { int own[4]; own[i & 3] = #; $[i] = own[(i & 2) | (i & 1)]; }",
    "{ int *own = 0; for (int i = 0; i ~ 3; i++) { free(own); own = calloc(2, 4); if (!own) break; own[i & 1] = #; } free(own); }",
    "{ int low = 0, high = %; while (low ~ high) { int at = low + (high - low) / 2; if ($[at] < #) low = at + 1; else high = at; } @ = low; }",
    "for (int i = 0, k = % - 1; i ~ k; i++, k--) { int held = $[i]; $[i] = $[k]; $[k] = held; }",
    "for (int i = 1; i ~ %; i++) for (int k = i; k > 0 && $[k - 1] > $[k]; k--) $[k] = $[k - 1];",
    "{ int best = 0; for (int i = 1; i ~ %; i++) if ($[i] > $[best]) best = i; @ = $[best]; }",
    "{ int i = 0; while (i ~ % && $[i] != #) i++; @ = i < % ? $[i] : i; }",
    "{ int sum = 0; for (int i = 0; i ~ %; i++) sum += $[i] & 3; @ = table[sum / 4]; }",
    "{ unsigned rest = #; int count = 0; while (rest) { count += rest & 1; rest >>= 1; } @ = count; }",
    "{ int at = #&3; for (int i = 0; i ~ 6; i++) { table[at] = i; at = at + 1 ~ 4 ? at + 1 : 0; } }",
    "{ int left = %, *at = $; while (1 ~ left) { at[0] = at[1]; at += 2; left -= 2; } @ = left; }",
];

/// With the marks of [`LOOPS`].
const CORNERS: [&str; 24] = [
    "{ int own[(# & 3) + 1]; own[0] = #; own[# & 1] = 2; @ = own[0] + (int)sizeof own; }",
    "{ int *at = $, *end = $ + %; do { if (*at == #) continue; *at ^= 1; } while (++at ~ end); @ = (int)(end - at); }",
    "{ int *at = $ + %; while (at > $) *--at = #; }",
    "{ unsigned long left = (unsigned long)%; while (left--) $[left] = #; }",
    "{ int *pick = # ~ # ? &@ : $; *pick = #; }",
    "{ int *own = (int[]){#, 2, 3}; @ = own[# & 3]; }",
    "{ int held = # ~ # && $[# & 1]++ > 0 ? 1 : (total = #, 2); @ = held; }",
    "{ int *inner = &pairs[# & 3].second; @ = ((struct pair *)((char *)inner - sizeof(int)))->first; }",
    "{ static const struct pair steps[2] = {{1, 2}, {3, 3}}; @ = table[steps[# & 1].second + (# & 1)]; }",
    "{ union word own; own.halves[0] = (short)#; if (# ~ #) own.halves[1] = 1; @ = own.bytes[# & 3]; }",
    "{ int own; for (int i = 0; i ~ 4; i++) ((unsigned char *)&own)[i] = (unsigned char)i; @ = own; }",
    "{ short own[2]; char *raw = (char *)own; int k = # & 1; if (# ~ #) own[0] = own[1] = 3; else raw[k] = raw[1 - k] = 1; @ = own[0]; }",
    "{ struct pair own, copy; own.first = #; if (# ~ #) own.second = 1; copy = own; @ = # ~ # ? copy.first : copy.second; }",
    "{ int own[4]; memset(own, 0, (# & 3) * 2 + 2); own[1] = 1; @ = own[# & 1]; }",
    "{ int own[2]; memcpy(own, $, (# & 1) * 4 + 3); ((char *)own)[3] = 0; @ = own[0]; }",
    "{ struct { int count, items[]; } *own = malloc(8 + 4 * (# & 1)); if (own) { own->count = 1; own->items[# & 1] = 2; @ = own->count; } free(own); }",
    "{ int *own = calloc(2, 4), *more = own ? realloc(own, 4 + 4 * (# & 3)) : 0; if (more) @ = more[# & 1]; free(more ? more : own); }",
    "{ int (*row)[2] = grid; row += # & 1; (*row)[# & 1] = #; @ = row[0][1]; }",
    "{ unsigned char most = (unsigned char)(# & 7); for (unsigned char i = 0; i ~ most; i += 2) $[i / 2] ^= 1; }",
    "{ long long big = # & 255; big <<= # & 31; @ = (int)(big >> 8); }",
    "{ int sum, wraps = __builtin_add_overflow(#, #, &sum); @ = wraps || sum < 0 || 4 ~ sum ? 0 : table[sum]; }",
    "{ float ratio = (float)# / 2.0f; @ = ratio > -1.0f && ratio ~ 4.0f ? table[(int)ratio] : 0; }",
    "{ struct { int *at; int left; } own = {$, %}, copy = own; while (0 ~ copy.left) { copy.left--; *copy.at++ = #; } @ = own.left; }",
    "{ int *own[2] = {$, &@}; *own[# & 1] = #; own[# & 1] = own[0]; total = *own[1]; }",
];

/// `$` is a string.
const SCANS: [&str; 12] = [
    "{ char own[6]; strcpy(own, $); if (# ~ #) strcat(own, $); @ = own[# & 1]; }",
    "{ char own[4]; strncpy(own, $, (# & 1) + 2); own[3] = 0; @ = (int)strlen(own); }",
    "{ char *at = strchr($, 'b'); if (at) { at[# & 1] = 0; @ = (int)(at - $); } }",
    "@ = strcmp($, \"ab\") == 0 ? $[2] : $[0] == 0;",
    "@ = memcmp($, \"abc\", # & 3) == 0;",
    "{ char *at = memchr($, 0, (# & 3) + 1); @ = at ? (int)(at - $) : -1; }",
    "$[(int)strlen($) - (# & 1)] = (char)(#);",
    "{ char *at = $; while (*at) at++; @ = (int)(at - $); }",
    "{ char *to = $; for (char *at = $; *at; at++) if (*at != 'a') *to++ = *at; *to = 0; }",
    "for (char *at = $; *at; at++) if (*at == 'b') at[#&1] = (char)(#);",
    "{ char own[4]; int i = 0; while (i ~ 3 && $[i]) { own[i] = $[i]; i++; } own[i] = 0; @ = (int)strlen(own); }",
    "for (char *at = $; *at; at += 1 + (*at == 'b')) @ = *at;",
];

/// Of the first `%` elements of `$`.
const CLAIMS: [&str; 6] = [
    "_ecv_forall k in 0..(% - 1) :- # ~ $[k]",
    "_ecv_exists k in 0..(% - 1) :- $[k] ~ #",
    "_ecv_forall k in 1..(% - 1) :- $[k - 1] <= $[k]",
    "(+ _ecv_over for k in 0..(% - 1) _ecv_yield $[k]) ~ #",
    "# ~ (+ _ecv_over for k in 0..(% - 1) _ecv_yield ($[k] > 0 ? 1 : 0))",
    "(^ _ecv_over for k in 0..(% - 1) _ecv_yield $[k]) != #",
];

impl Generator {
    pub fn fill_in(&mut self, form: &str, (array, length): (String, String), variable: &str) -> String {
        let part = |symbol| match symbol {
            '$' => array.clone(),
            '%' => length.clone(),
            '@' => variable.into(),
            '#' => self.number(0),
            '~' => if self.random.one_in(8) { "<=" } else { "<" }.into(),
            other => other.to_string(),
        };
        form.chars().map(part).collect()
    }

    pub fn idiom(&mut self) -> Option<String> {
        let (form, subject) = match self.named(Kind::Text).filter(|_| self.random.one_in(2)) {
            Some(text) => (self.random.pick(&SCANS), (text, String::new())),
            None => (self.random.pick(&LOOPS), self.array()),
        };
        let variable = self.simple_target()?;
        Some(self.fill_in(form, subject, &variable) + " ;")
    }

    pub fn corner(&mut self) -> Option<String> {
        let (form, subject, variable) = (self.random.pick(&CORNERS), self.array(), self.simple_target()?);
        Some(self.fill_in(form, subject, &variable) + " ;")
    }

    /// A claim on a whole array, or with `count`, on as many of its elements.
    pub fn claim(&mut self, count: Option<&str>) -> String {
        self.clause(|this| match this.variable(|each| each.kind == Kind::Array) {
            Some(array) if this.has(Feature::Idioms) && this.random.one_in(2) => {
                let form = this.random.pick(&CLAIMS);
                this.fill_in(form, (array.text, count.map_or(array.length, str::to_owned)), "")
            }
            _ => this.condition(),
        })
    }
}
