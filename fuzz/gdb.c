/* SPDX-License-Identifier: MIT */
/* The GDB client, against a server at the other end of a socket pair. The input chooses the
 * client's calls, and how the server answers each request: see `call` and `answer`. Until the
 * server sends bytes of the input's own, every read must give its memory. */
#include "live/target.h"
#include "readers.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define DHCSR 0xE000EDF0U

enum {
    LONGEST_RUN = 97,
    RUN_BIAS = 29
};

static struct input input;
static int server = -1;
static uint8_t halt_status;
static bool has_lied, was_honest;

static uint8_t memory_at(uint32_t address)
{
    if (address >= DHCSR) {
        return address == DHCSR + 2 ? halt_status : 0;
    }
    return address & 0x40 ? 0 : (uint8_t)(address * 37 >> 2); /* zeros make runs */
}

static void send_bytes(const void *bytes, size_t size)
{
    has_lied |= send(server, bytes, size, MSG_NOSIGNAL) != (ssize_t)size && errno == EAGAIN;
}

static void send_packet(char start, const char *text, size_t size, unsigned damage)
{
    unsigned sum = damage;
    for (size_t i = 0; i < size; i++) {
        sum += (uint8_t)text[i];
    }
    char end[4];
    snprintf(end, sizeof end, "#%02x", sum % 256);
    send_bytes(&start, 1);
    send_bytes(text, size);
    send_bytes(end, 3);
}

static size_t encode_runs(char *text)
{
    size_t size = 0;
    for (const char *from = text; *from;) {
        char digit = *from++;
        size_t repeats = MIN(strspn(from, (char[]){digit, 0}), LONGEST_RUN);
        text[size++] = digit;
        if (repeats >= 3 && !strchr("#$", (int)repeats + RUN_BIAS)) {
            text[size++] = '*';
            text[size++] = (char)(repeats + RUN_BIAS);
            from += repeats;
        }
    }
    return size;
}

static void reply_truly(const char *request, size_t most_bytes, unsigned damage)
{
    static char text[2 * UINT16_MAX];
    snprintf(text, sizeof text, "%s",
             request[0] == 'q' ? "PacketSize=200;QNonStop+"
             : request[0] == 3 ? "T02"
                               : "OK");
    if (request[0] == 'm') {
        char *comma;
        uint32_t address = (uint32_t)strtoul(request + 1, &comma, 16);
        size_t size = MIN(strtoul(comma + 1, NULL, 16), most_bytes);
        for (uint32_t i = 0; i < size; i++) {
            snprintf(text + 2 * (size_t)i, 3, "%02x", memory_at(address + i));
        }
    }
    if (request[0] != 'c') {
        send_packet('$', text, encode_runs(text), damage);
    }
}

/* Returns whether there is more to send for this request. */
static bool answer(const char *request)
{
    unsigned action = take_byte(&input);
    struct input line = strchr("!$", (int)action) && action ? take_line(&input) : input;
    switch (action) {
    case 'o':
        send_packet('$', "O6869", 5, 0);
        return true;
    case '%':
        send_packet('%', "Stop:T05", 8, 0);
        return true;
    case 's':
        halt_status = (uint8_t)take_byte(&input);
        return true;
    case 'd':
        was_honest = false; /* too many end the connection */
        reply_truly(request, SIZE_MAX, 1);
        return true;
    case '!':
        has_lied = true;
        send_bytes(line.next, input_size(line));
        return true;
    case '$':
        has_lied = true;
        send_packet('$', (const char *)line.next, input_size(line), 0);
        return false;
    case 'x':
        shutdown(server, SHUT_WR);
        /* fall through */
    case '_':
        was_honest = false;
        return false;
    default:
        reply_truly(request, action == 'h' ? 1 + take_byte(&input) : SIZE_MAX, 0);
        return false;
    }
}

static void serve(void)
{
    char requests[4096];
    ssize_t size = recv(server, requests, sizeof requests - 1, 0);
    requests[MAX(size, 0)] = '\0';
    for (const char *at = requests; (at = strpbrk(at, "$\x03")); at++) {
        bool is_packet = *at == '$';
        if (is_packet && has_more(&input) && *input.next == '-') {
            take_byte(&input);
            was_honest = false;
            send_bytes("-", 1);
            continue;
        }
        send_bytes("+", is_packet);
        while (answer(at + is_packet)) {
        }
    }
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap names these */
bool __wrap_remote_connect(struct remote *remote);
bool __wrap_wait_for(int fd, short events, uint64_t deadline, uint64_t grace);

bool __wrap_remote_connect(struct remote *remote)
{
    int ends[2];
    EXPECT(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    close(server);
    server = ends[0];
    remote->fd = ends[1];
    remote->taken = remote->held = 0;
    remote->has_failed = false;
    return true;
}

/* The server runs while the client waits, and what it has not sent by then is late. */
bool __wrap_wait_for(int fd, short events, uint64_t deadline, uint64_t grace)
{
    (void)deadline;
    (void)grace;
    serve();
    return poll(&(struct pollfd){.fd = fd, .events = events}, 1, 0) > 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void read_memory(struct target *target)
{
    uint32_t address = take_number(&input, 2);
    size_t size = 1 + take_number(&input, 2) % 1024;
    uint8_t *bytes = malloc(size);
    bool is_read = target_read(target, address, bytes, size);
    EXPECT(is_read || has_lied || !was_honest);
    for (uint32_t i = 0; is_read && !has_lied && i < size; i++) {
        REQUIRE(bytes[i], ==, memory_at(address + i));
    }
    free(bytes);
}

static void call(struct target *target, unsigned action)
{
    switch (action) {
    case 'H':
        target_halt(target);
        break;
    case 'C':
        target_resume(target);
        break;
    case 'N':
        target_resume_readable(target);
        break;
    case 'I':
        while (answer("c")) {
        }
        target_idle(target, UINT64_MAX);
        break;
    case 'D':
        target_disconnect(target);
        target_connect(target);
        break;
    default:
        read_memory(target);
    }
    check_outcome(!target->remote.has_failed, &target->remote.failure);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    input = (struct input){data, data + MIN(size, 256)}; /* more could fill the socket */
    halt_status = 0;
    has_lied = false;
    was_honest = true;
    struct target target = {.remote = {.name = "a socket pair", .timeout_ms = UINT32_MAX}};
    target_connect(&target);
    while (has_more(&input)) {
        call(&target, take_byte(&input));
    }
    target_disconnect(&target);
    return 0;
}
