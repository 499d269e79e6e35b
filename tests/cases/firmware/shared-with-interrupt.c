// Memory shared with an interrupt gives what the program may store there, and no more is known of it.
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

static uint8_t samples[8];
static volatile uint8_t wrapped, unwrapped;

void sample_isr(uint8_t sample)
{
    samples[wrapped] = sample; // expect: proved bounds
    wrapped = (uint8_t)((wrapped + 1u) % 8u);
    unwrapped = (uint8_t)((unwrapped + 1u) % 9u);
}

uint8_t latest(void)
{
    return samples[unwrapped]; // expect: fails bounds
}

struct ring {
    uint8_t *data;
    size_t size;
    atomic_size_t head;
};

void ring_put(struct ring *ring, uint8_t byte)
{
    size_t head = atomic_load(&ring->head);
    ring->data[head] = byte; // expect: required bounds
    atomic_store(&ring->head, head + 1u == ring->size ? 0u : head + 1u);
}

struct loose_ring {
    uint8_t *data;
    uint32_t size;
    volatile uint32_t head;
};

void loose_skip(struct loose_ring *ring, uint32_t count)
{
    ring->head = count;
}

uint8_t loose_peek(const struct loose_ring *ring)
{
    return ring->size > 0u ? ring->data[ring->head] : 0u; // expect: fails bounds
}

struct task {
    int priority;
};

static struct task idle;
static struct task *volatile running, *volatile borrowed;

void switch_to(struct task *task)
{
    struct task local = {0};
    running = task != NULL ? task : &idle;
    borrowed = &local;
}

int running_priority(void)
{
    struct task *task = running;
    return task != NULL ? task->priority : 0; // expect: proved lifetime
}

int borrowed_priority(void)
{
    struct task *task = borrowed;
    return task != NULL ? task->priority : 0; // expect: fails lifetime, fails bounds, fails uninit
}

struct stream {
    uint8_t *data;
    uint16_t length;
    volatile uint16_t tail;
};

static void move_tail(struct stream *stream, uint16_t tail)
{
    stream->tail = tail;
}

uint8_t stream_get(struct stream *stream)
{
    uint16_t tail = stream->tail;
    uint8_t byte = stream->data[tail]; // expect: required bounds
    move_tail(stream, tail + 1 < stream->length ? (uint16_t)(tail + 1) : 0);
    return byte;
}
