/* SPDX-License-Identifier: MIT */
#include "live/remote.h"

#include "live/wait.h"
#include "support/clock.h"

#include <ctype.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <libiberty/libiberty.h>

enum {
    GRACE_MS = 1000, /* after Ctrl-C, for the exchange under way and for resuming the target */
    MAX_RESENDS = 5,
    RUN_LENGTH_BIAS = 29,
    ESCAPE_BIT = 0x20,
};

bool remote_init(struct remote *remote, const char *name, uint64_t timeout_ms, struct error *error)
{
    const char *colon = strrchr(name, ':');
    char *end = NULL;
    unsigned long port =
        colon && isdigit((unsigned char)colon[1]) ? strtoul(colon + 1, &end, 10) : 0;
    if (colon == name || port == 0 || port > UINT16_MAX || *end) {
        return error_set(error, "'%s' is not HOST:PORT, such as localhost:3333", name);
    }
    size_t bracket = name[0] == '[' && colon[-1] == ']';
    *remote = (struct remote){.name = name, .timeout_ms = timeout_ms, .fd = -1};
    remote->host = xstrndup(name + bracket, (size_t)(colon - name) - 2 * bracket);
    remote->port = xstrdup(colon + 1);
    return true;
}

void remote_free(struct remote *remote)
{
    free(remote->host);
    free(remote->port);
}

bool remote_fail(struct remote *remote, const char *what)
{
    if (!remote->has_failed) {
        error_set(&remote->failure, "the GDB server at %s %s", remote->name, what);
    }
    remote->has_failed = true;
    return false;
}

/* Returns 0 or an errno. */
static int connect_to(struct remote *remote, const struct addrinfo *address)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        return errno;
    }
    int cause = connect(fd, address->ai_addr, address->ai_addrlen) == 0 ? 0 : errno;
    if (cause == EINPROGRESS) {
        cause = ETIMEDOUT;
        if (wait_for(fd, POLLOUT, clock_now_ms() + remote->timeout_ms, GRACE_MS)) {
            getsockopt(fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
        }
    }
    if (cause) {
        close(fd);
        return cause;
    }
    /* Otherwise each request would wait behind an acknowledgement, with the target halted. */
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    remote->fd = fd;
    return 0;
}

static bool send_text(struct remote *remote, const char *text)
{
    return send(remote->fd, text, strlen(text), MSG_NOSIGNAL) == (ssize_t)strlen(text) ||
           remote_fail(remote, "dropped the connection");
}

bool remote_connect(struct remote *remote)
{
    struct addrinfo *addresses = NULL;
    int status = getaddrinfo(remote->host, remote->port,
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    int cause = 0;
    for (const struct addrinfo *next = addresses; next && remote->fd < 0; next = next->ai_next) {
        cause = connect_to(remote, next);
    }
    if (addresses) {
        freeaddrinfo(addresses);
    }
    remote->taken = remote->held = 0;
    remote->has_failed = remote->fd < 0;
    if (remote->has_failed) {
        return error_set(&remote->failure,
                         "cannot connect to %s: %s; start the GDB server, and check its port",
                         remote->name, status ? gai_strerror(status) : strerror(cause));
    }
    return true;
}

void remote_disconnect(struct remote *remote)
{
    /* Closing with input unread would reset the connection, and could lose our last request. */
    shutdown(remote->fd, SHUT_WR);
    uint64_t deadline = clock_now_ms() + GRACE_MS / 4;
    while (wait_for(remote->fd, POLLIN, deadline, GRACE_MS) &&
           recv(remote->fd, remote->input, sizeof remote->input, 0) > 0) {
    }
    close(remote->fd);
    remote->fd = -1;
}

/* EOF at the deadline, or if the connection has gone. */
static int next_byte(struct remote *remote, uint64_t deadline)
{
    while (remote->taken == remote->held) {
        if (!wait_for(remote->fd, POLLIN, deadline, GRACE_MS)) {
            return EOF;
        }
        ssize_t size = recv(remote->fd, remote->input, sizeof remote->input, 0);
        if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) {
            remote_fail(remote, "dropped the connection");
            return EOF;
        }
        remote->taken = 0;
        remote->held = size < 0 ? 0 : (size_t)size;
    }
    return (unsigned char)remote->input[remote->taken++];
}

static bool fail_late(struct remote *remote)
{
    return remote_fail(remote, "did not answer in time: check the port and that no debugger is "
                               "using it, or raise --timeout");
}

/* Reads what follows '$' or '%' into `reply`. False if it is damaged, too long or cut off. */
static bool read_packet(struct remote *remote, uint64_t deadline)
{
    size_t size = 0;
    unsigned sum = 0;
    bool is_sound = true;
    int prefix = 0;
    for (int byte; (byte = next_byte(remote, deadline)) != '#';) {
        if (byte == EOF) {
            return false;
        }
        sum += (unsigned)byte;
        if (!prefix && (byte == '*' || byte == '}')) {
            prefix = byte;
            continue;
        }
        int count = prefix == '*' ? byte - RUN_LENGTH_BIAS : 1;
        is_sound &=
            count > 0 && size + (size_t)count <= REMOTE_MAX_PACKET && (prefix != '*' || size > 0);
        if (is_sound) {
            int value = prefix == '*' ? remote->reply[size - 1] : byte ^ (prefix ? ESCAPE_BIT : 0);
            memset(remote->reply + size, value, (size_t)count);
            size += (size_t)count;
        }
        prefix = 0;
    }
    remote->reply[size] = '\0';
    char expected[3];
    snprintf(expected, sizeof expected, "%02x", sum & UINT8_MAX);
    is_sound &= tolower(next_byte(remote, deadline)) == expected[0];
    is_sound &= tolower(next_byte(remote, deadline)) == expected[1];
    return is_sound && !prefix;
}

static bool receive(struct remote *remote, uint64_t deadline)
{
    for (unsigned resends = 0; resends <= MAX_RESENDS;) {
        int byte = remote->has_failed ? EOF : next_byte(remote, deadline);
        if (byte == EOF) {
            return false;
        }
        if (byte == '$' && read_packet(remote, deadline)) {
            return send_text(remote, "+");
        }
        if (byte == '%') {
            read_packet(remote, deadline); /* a notification, which takes no acknowledgement */
        } else if ((byte == '$' || byte == '-') && clock_now_ms() < deadline) {
            send_text(remote, byte == '$' ? "-" : remote->request);
            resends++;
        }
    }
    return remote_fail(remote, "keeps sending damaged packets, or rejecting ours: check that the "
                               "port is its GDB port");
}

static bool send_request(struct remote *remote, const char *request)
{
    unsigned sum = 0;
    for (const char *letter = request; *letter; letter++) {
        sum += (unsigned char)*letter;
    }
    snprintf(remote->request, sizeof remote->request, "$%s#%02x", request, sum & UINT8_MAX);
    return send_text(remote, remote->request);
}

bool remote_tell(struct remote *remote, const char *request)
{
    /* It acknowledges nothing meanwhile, since any byte halts a running QEMU. */
    uint64_t deadline = clock_now_ms() + remote->timeout_ms;
    int byte = '-';
    for (unsigned sends = 0; byte == '-' && sends <= MAX_RESENDS; sends++) {
        byte = send_request(remote, request) ? 0 : EOF;
        while (byte != EOF && byte != '+' && byte != '-') {
            byte = next_byte(remote, deadline);
            if (byte == '$') {
                read_packet(remote, deadline);
            }
        }
    }
    return byte == '+' || fail_late(remote);
}

static bool is_stop(struct remote *remote)
{
    const char *reply = remote->reply;
    if (!reply[0] || !isxdigit((unsigned char)reply[1])) {
        return false;
    }
    if (reply[0] == 'W' || reply[0] == 'X') {
        return remote_fail(remote, "says that the firmware has exited");
    }
    return reply[0] == 'S' || reply[0] == 'T';
}

bool remote_ask(struct remote *remote, const char *request)
{
    uint64_t deadline = clock_now_ms() + remote->timeout_ms;
    if (remote->has_failed || !send_request(remote, request)) {
        return false;
    }
    while (receive(remote, deadline)) {
        bool is_output = remote->reply[0] == 'O' && remote->reply[1] != 'K';
        if (!is_output && !is_stop(remote)) {
            return !remote->has_failed;
        }
    }
    return fail_late(remote);
}

bool remote_await_stop(struct remote *remote, uint64_t deadline)
{
    while (!remote->has_failed &&
           (remote->taken < remote->held || wait_for(remote->fd, POLLIN, deadline, 0))) {
        /* A packet that has begun may end after the deadline. */
        int byte = next_byte(remote, clock_now_ms() + remote->timeout_ms);
        if (byte == '$') {
            remote->taken--;
            if (receive(remote, clock_now_ms() + remote->timeout_ms) && is_stop(remote)) {
                return true;
            }
        }
    }
    return false;
}

bool remote_interrupt(struct remote *remote)
{
    uint64_t deadline = clock_now_ms() + remote->timeout_ms;
    if (remote->has_failed || !send_text(remote, "\x03")) {
        return false;
    }
    while (receive(remote, deadline)) {
        if (is_stop(remote)) {
            return true;
        }
    }
    return fail_late(remote);
}
