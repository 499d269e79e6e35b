"""Writes a firmware-like project of any size: `generate.py FOLDER LINES`."""

import random
import sys
from pathlib import Path
from string import Template

UNITS_PER_FILE = 5
FILES_PER_FOLDER = 50

HEADER = Template("""\
typedef struct {
    uint8_t bytes[$size];
    uint16_t used;
    uint32_t total;
    int state;
} ${u}_t;

void ${u}_init(${u}_t *self);
int ${u}_put(${u}_t *self, uint8_t byte);
uint32_t ${u}_checksum(const uint8_t *data, size_t length);
int ${u}_scale(int reading);
int ${u}_step(${u}_t *self, int event);
int ${u}_poll(void);

""")

SOURCE = Template("""\
extern volatile uint8_t ${u}_port;
static const int16_t ${u}_curve[8] = {$curve};
static unsigned ${u}_errors;

static int ${u}_clamp(int value)
{
    if (value < 0) {
        return 0;
    }
    return value > $limit ? $limit : value;
}

void ${u}_init(${u}_t *self)
{
    memset(self->bytes, 0, sizeof self->bytes);
    self->used = 0;
    self->total = 0;
    self->state = 0;
}

int ${u}_put(${u}_t *self, uint8_t byte)
{
    if (self->used >= $size) {
        ${u}_errors++;
        return -1;
    }
    self->bytes[self->used] = byte;
    self->used++;
    self->total += byte;
    return 0;
}

uint32_t ${u}_checksum(const uint8_t *data, size_t length)
{
    uint32_t sum = ${limit}u;
    for (size_t i = 0; i < length; i++) {
        sum = sum * 31u + data[i];
    }
    return sum;
}

int ${u}_scale(int reading)
{
    int clamped = ${u}_clamp(reading);
    return ${u}_curve[clamped % 8] * $factor + clamped / $factor;
}

int ${u}_step(${u}_t *self, int event)
{
    switch (self->state) {
    case 0:
        self->state = event == $factor ? 1 : 0;
        break;
    case 1:
        if (${u}_put(self, (uint8_t)event) != 0) {
            self->state = 2;
        }
        break;
    default:
        self->state = 0;
        break;
    }
    return self->state;
}

int ${u}_poll(void)
{
    uint8_t frame[4];
    ${u}_t own;
    ${u}_init(&own);
    for (int i = 0; i < 4; i++) {
        frame[i] = ${u}_port;
    }
    if (${other}_checksum(frame, sizeof frame) == 0) {
        return -1;
    }
    ${u}_step(&own, frame[0]);
    return ${other}_scale(frame[1]) + ${u}_curve[frame[2] $index];
}

""")


def generate(folder: Path, lines: int) -> None:
    """Each file calls into an earlier one. One unit in fifty reads past a table."""
    chance = random.Random(1)
    lines_per_file = UNITS_PER_FILE * (HEADER.template + SOURCE.template).count("\n")
    for number in range(max(1, round(lines / lines_per_file))):
        earlier = chance.randrange(max(0, number - 20), number) if number else 0
        header = "#pragma once\n#include <stddef.h>\n#include <stdint.h>\n\n"
        source = f'#include "m{number}.h"\n#include "m{earlier}.h"\n#include <string.h>\n\n'
        for unit in range(UNITS_PER_FILE):
            values = {
                "u": f"m{number}_{unit}",
                "other": f"m{earlier}_{chance.randrange(UNITS_PER_FILE)}",
                "size": chance.randrange(8, 200),
                "limit": chance.randrange(100, 5000),
                "factor": chance.randrange(2, 60),
                "curve": ", ".join(str(chance.randrange(-900, 900)) for _ in range(8)),
                "index": "% 9" if chance.randrange(50) == 0 else "& 7",
            }
            header += HEADER.substitute(values)
            source += SOURCE.substitute(values)
        for path, text in [(f"include/m{number}.h", header), (f"src/{number // FILES_PER_FOLDER}/m{number}.c", source)]:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
    (folder / "surec.toml").write_text('sources = ["src"]\nflags = ["-Iinclude"]\n')


if __name__ == "__main__":
    generate(Path(sys.argv[1]), int(sys.argv[2]))
