/* SPDX-License-Identifier: MIT */
/* cycspan capture */
#include "cli/destination.h"
#include "cli/output.h"
#include "export/common/ranking.h"
#include "export/table/top.h"
#include "live/board.h"
#include "live/wait.h"
#include "profile/names.h"
#include "support/clock.h"
#include "support/number.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    USUAL_BAUD = 115200,
    USUAL_TIMEOUT_MS = 10000,
    USUAL_INTERVAL_MS = 1000,
    RECONNECT_MS = 250,
    LONGEST_WAIT_SECONDS = 1000000,
};

struct settings {
    const char *serial, *gdb, *elf, *log;
    struct board_options board;
    bool is_watching;
    uint64_t interval_ms, count;
    struct destination destination;
};

static bool parse_seconds(const char *text, void *target, struct error *error)
{
    char *unit = NULL;
    double number = strtod(text, &unit);
    double seconds = strcmp(unit, "ms") == 0 ? number / 1000 : number;
    bool has_known_unit = !*unit || strcmp(unit, "s") == 0 || strcmp(unit, "ms") == 0;
    if (!has_known_unit || !(seconds >= 0.001 && seconds <= LONGEST_WAIT_SECONDS)) {
        return error_set(error, "'%s' is not a time from 1 ms to %d s, such as 2, 0.5 or 200ms",
                         text, LONGEST_WAIT_SECONDS);
    }
    *(uint64_t *)target = (uint64_t)(seconds * 1000 + 0.5);
    return true;
}

static bool parse_baud(const char *text, void *target, struct error *error)
{
    uint64_t *baud = target;
    return (number_read(text, "", baud) && *baud >= 50 && *baud <= INT32_MAX) ||
           error_set(error, "'%s' is not a baud rate, such as 115200 or 2M", text);
}

#define AT(member) offsetof(struct settings, member)

static const struct cli_option capture_options[] = {
    {"serial", "DEVICE", "listen on this port for the firmware's next dump", cli_parse_text,
     AT(serial), 0},
    {"baud", "RATE", "serial: the port's rate (default: 115200)", parse_baud, AT(board.baud), 0},
    {"log", "FILE", "serial: append every byte that comes to this file", cli_parse_text, AT(log),
     0},
    {"gdb", "HOST:PORT", "read memory through this GDB server; many halt the target on connecting",
     cli_parse_text, AT(gdb), 0},
    {"halt", NULL, "gdb: halt the target for each read, so that none is torn", cli_parse_flag,
     AT(board.may_halt), 0},
    {"elf", "FIRMWARE.elf", "the firmware on the board; --gdb needs it", cli_parse_text, AT(elf),
     0},
    {"timeout", "SECONDS", "how long to wait for a dump or a reply (default: 10)", parse_seconds,
     AT(board.timeout_ms), 0},
    {"watch", NULL, "show what ran since the last refresh, until Ctrl-C", cli_parse_flag,
     AT(is_watching), 0},
    {"interval", "SECONDS", "watch: the time between refreshes (default: 1)", parse_seconds,
     AT(interval_ms), 0},
    {"count", "N", "watch: end after this many refreshes", cli_parse_count, AT(count), 0},
    {0},
};

static void warn(const char *text)
{
    cli_say("%s", text);
}

static void settle(struct settings *settings)
{
    if (!settings->serial == !settings->gdb) {
        cli_fail("capture needs either --serial DEVICE or --gdb HOST:PORT");
    }
    if (settings->gdb && !settings->elf) {
        cli_fail("--gdb needs --elf FIRMWARE.elf, which says where the core's state lies");
    }
    if (settings->gdb && (settings->board.baud || settings->log)) {
        cli_fail("--baud and --log are for --serial");
    }
    if (settings->serial && settings->board.may_halt) {
        cli_fail("--halt is for --gdb");
    }
    if (!settings->is_watching && (settings->interval_ms || settings->count)) {
        cli_fail("--interval and --count are for a refreshing view: add --watch");
    }
    struct board_options *board = &settings->board;
    board->name = settings->serial ? settings->serial : settings->gdb;
    board->baud = board->baud ? board->baud : USUAL_BAUD;
    board->timeout_ms = board->timeout_ms ? board->timeout_ms : USUAL_TIMEOUT_MS;
    board->warn = warn;
    settings->interval_ms = settings->interval_ms ? settings->interval_ms : USUAL_INTERVAL_MS;
    destination_protect(settings->destination.path, settings->elf);
    destination_protect(settings->log, settings->elf);
    settings->destination.is_watched = settings->is_watching;
    destination_prepare(&settings->destination);
}

static void open_log(struct settings *settings)
{
    settings->board.log = settings->log ? fopen(settings->log, "ae") : NULL;
    if (settings->log && !settings->board.log) {
        cli_fail("cannot write %s: %s", settings->log, strerror(errno));
    }
    destination_protect(settings->destination.path, settings->log);
}

/* No signal from a terminal may leave the target halted, or the port raw. */
static void catch_signals(void)
{
    wait_cancel_on(SIGINT);
    wait_cancel_on(SIGTERM);
    wait_cancel_on(SIGHUP);
    wait_cancel_on(SIGQUIT);
    signal(SIGTSTP, SIG_IGN);
}

/* Readings are moved from one place to the next, never copied. */
struct reading {
    struct profile profile;
    bool is_there;
    uint64_t time;
};

static void move_reading(struct reading *to, struct reading *from)
{
    profile_free(&to->profile);
    *to = *from;
    *from = (struct reading){0};
}

static bool is_damaged(const struct reading *reading)
{
    return profile_has_loss(&reading->profile, "damaged_line");
}

struct session {
    struct image *image; /* the board's, which keeps the DWARF that is read */
    const struct settings *settings;
    struct board *board;
    struct reading shown; /* in the view */
    struct reading later; /* the best since */
    bool is_continuous;   /* the link has held since `shown` */
    struct error error;
};

/* A damaged dump is kept only for want of a whole one. */
static enum board_result take_reading(struct session *session, uint64_t due)
{
    struct reading reading = {0};
    enum board_result result =
        session->board->read(session->board, due, &reading.profile, &session->error);
    reading.time = clock_now_ms();
    reading.is_there = true;
    bool has_whole =
        session->shown.is_there || (session->later.is_there && !is_damaged(&session->later));
    if (result == BOARD_READ || (is_damaged(&reading) && !has_whole)) {
        move_reading(&session->later, &reading);
    }
    profile_free(&reading.profile);
    return result;
}

/* False if nothing can be shown any more. */
static bool refresh(struct session *session)
{
    const struct settings *settings = session->settings;
    const struct destination *destination = &settings->destination;
    bool is_piping_profile =
        destination->format != export_formats && destination_is_stdout(destination);
    FILE *stream = is_piping_profile ? stderr : stdout;
    struct export_options options = destination->options;
    options.width = cli_width(stream);
    options.has_colour = cli_has_colour(stream);
    options.views = (struct view_choice){0}; /* they are for the last reading */
    if (isatty(fileno(stream))) {
        fputs("\033[H\033[J", stream);
    }
    profile_name_functions(&session->later.profile, settings->board.image);
    if (ranking_filters_by_source(&options.rows)) {
        profile_locate_functions(&session->later.profile, session->image);
    }
    top_write(session->is_continuous ? &session->shown.profile : NULL, &session->later.profile,
              session->later.time - session->shown.time, &options, stream);
    fputc('\n', stream);
    move_reading(&session->shown, &session->later);
    session->is_continuous = true;
    fflush(stream);
    return output_is_sound(stream);
}

static enum board_result watch(struct session *session)
{
    const struct settings *settings = session->settings;
    struct error said = {0};
    uint64_t due = 0;
    uint64_t refreshes = 0;
    for (bool is_first = true; !wait_is_cancelled(); is_first = false) {
        enum board_result result = take_reading(session, due);
        /* A board that cannot be reached at all is more likely a wrong name than a loose cable. */
        if (result == BOARD_REFUSED ||
            (is_first && result != BOARD_READ && !session->later.is_there)) {
            return result;
        }
        /* Dumps that are sent once an interval come a little early as often as late. */
        if (result == BOARD_READ && clock_now_ms() + settings->interval_ms / 10 >= due) {
            due = clock_now_ms() + settings->interval_ms;
            said.text[0] = '\0';
            if (!refresh(session) || ++refreshes == settings->count) {
                break;
            }
        } else if (result != BOARD_READ && !wait_is_cancelled()) {
            if (strcmp(said.text, session->error.text) != 0) {
                said = session->error;
                cli_say("%s (still trying; Ctrl-C ends)", said.text);
            }
            due = clock_now_ms() + settings->interval_ms;
        }
        if (result == BOARD_LOST) {
            session->is_continuous = false;
            due = 0;
            wait_for(-1, 0, clock_now_ms() + RECONNECT_MS, 0);
        }
    }
    return BOARD_READ;
}

static enum cli_status save(struct session *session, struct destination *destination,
                            enum board_result result, struct image *image)
{
    struct reading *best = session->later.is_there ? &session->later : &session->shown;
    if (!best->is_there) {
        cli_fail("%s", wait_is_cancelled() && result != BOARD_REFUSED
                           ? "interrupted before a profile came"
                           : session->error.text);
    }
    if (result != BOARD_READ) {
        cli_say("%s; the profile is what came before that",
                wait_is_cancelled() ? "interrupted" : session->error.text);
    }
    destination->is_only_copy = true;
    destination_write(destination, &best->profile, image);
    profile_free(&session->later.profile);
    profile_free(&session->shown.profile);
    return result == BOARD_REFUSED ? CLI_BAD_INPUT : CLI_FINE;
}

static enum cli_status capture(int argc, char **argv)
{
    struct settings settings = {0};
    const struct cli_group groups[] = {{capture_options, &settings},
                                       {destination_options, &settings.destination},
                                       {view_options, &settings.destination},
                                       {0}};
    cli_parse(&capture_command, groups, argc, argv);
    settle(&settings);
    struct session session = {.settings = &settings};
    struct image *image = settings.elf ? image_open(settings.elf, &session.error) : NULL;
    destination_check_names(&settings.destination, image);
    settings.board.image = session.image = image;
    if (image || !settings.elf) {
        session.board = settings.serial ? serial_create(&settings.board)
                                        : probe_create(&settings.board, &session.error);
    }
    if (!session.board) {
        cli_fail("%s", session.error.text);
    }
    open_log(&settings);

    /* Nothing exits from here until the board is closed. */
    catch_signals();
    enum board_result result = settings.is_watching ? watch(&session) : take_reading(&session, 0);
    session.board->close(session.board);

    enum cli_status status = save(&session, &settings.destination, result, image);
    image_close(image);
    FILE *log = settings.board.log;
    if (log && (ferror(log) || fclose(log) != 0)) {
        cli_fail("%s lacks some of what came, as it could not be written", settings.log);
    }
    return status;
}

const struct cli_command capture_command = {
    .name = "capture",
    .operands = "",
    .summary = "Read a running board, by a serial port or a GDB server",
    .examples =
        "  cycspan capture --serial /dev/ttyACM0 --elf firmware.elf\n"
        "  cycspan capture --serial /dev/ttyUSB0 --baud 921600 --watch --log uart.log\n"
        "  cycspan capture --gdb localhost:3333 --elf firmware.elf --watch\n"
        "  cycspan capture --gdb localhost:3333 --elf firmware.elf --halt -o profile.json\n",
    .main = capture,
};
