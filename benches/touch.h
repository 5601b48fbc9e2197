/* With TOUCH set, a bare loop writes its buffers before each call and reads them after it, as fast as glibc can. It still
 * checks nothing, so that shows what fresh data alone costs. */
#include <stdlib.h>
#include <string.h>

static volatile int differences;

static int touches(void)
{
    static int answer = -1;
    return answer < 0 ? (answer = getenv("TOUCH") != NULL) : answer;
}

/* The bytes make normal floats, since subnormal ones are slow. */
static void write_all(void *buffer, size_t bytes)
{
    if (touches())
        memset(buffer, 0x3f, bytes);
}

static void read_all(const void *buffer, size_t bytes)
{
    /* The data repeats every 16 bytes, so the comparison runs to the end. */
    if (touches())
        differences += memcmp(buffer, (const char *)buffer + 16, bytes - 16) != 0;
}
