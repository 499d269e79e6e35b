// A call changes only what its callee can change in the state that it is given.
#include <string.h>

struct packet {
    unsigned char scale, length;
    unsigned char bytes[];
};

static void wipe(struct packet *packet)
{
    unsigned char *bytes = packet->bytes;
    for (unsigned i = 0; i < packet->length; i++)
        bytes[i] = 0;
}

static void wipe_all(struct packet *packet)
{
    unsigned char *bytes = (unsigned char *)packet;
    for (unsigned i = 0, length = packet->length; i < length; i++)
        bytes[i] = 0;
}

unsigned header_stays(struct packet *packet)
{
    packet->scale = 4;
    wipe(packet);
    return 100u / packet->scale; // expect: proved div-zero
}

unsigned header_goes(struct packet *packet)
{
    packet->scale = 4;
    wipe_all(packet);
    return 100u / packet->scale; // expect: fails div-zero
}

volatile unsigned char port;

int copied_from_set_bytes(void)
{
    unsigned char from[16] = {0}, to[4] = {0};
    for (int i = 0; i < 1000; i++)
        memcpy(to, from + port % 8, port % 4);
    return to[0]; // expect: proved uninit
}

int copied_from_unset_bytes(void)
{
    unsigned char from[16], to[4] = {0};
    from[0] = 0;
    for (int i = 0; i < 1000; i++)
        memcpy(to, from + port % 8, port % 4);
    return to[0]; // expect: fails uninit
}
