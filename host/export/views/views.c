/* SPDX-License-Identifier: MIT */
#include "export/views/views.h"

#include "export/table/loop.h"

/* On a page, a view whose function is missing says so, and the others follow. */
static bool goes_on(const struct view *view, bool is_found, const struct error *error)
{
    if (!is_found && view->page.stream) {
        page_section(&view->page, "%s", error->text);
    }
    return is_found || view->page.stream;
}

static bool write_named(const struct view *view, struct error *error)
{
    const struct view_choice *views = &view->options->views;
    return goes_on(view, !views->callers || view_neighbours(view, views->callers, true, error),
                   error) &&
           goes_on(view, !views->callees || view_neighbours(view, views->callees, false, error),
                   error) &&
           goes_on(view, !views->annotate || view_annotate(view, error), error);
}

bool views_accept(const struct profile *profile, const struct export_options *options,
                  struct error *error)
{
    return write_named(&(struct view){.profile = profile, .options = options}, error);
}

void views_write(const struct view *view)
{
    const struct view_choice *views = &view->options->views;
    if (views->iteration) {
        table_write_loop(view->profile, &view->page);
    }
    if (views->group) {
        view_groups(view);
    }
    if (views->inlined) {
        view_inlined(view);
    }
    if (views->tree) {
        view_tree(view);
    }
    struct error error;
    write_named(view, &error);
}

static void say(const struct view *view, const char *lack, const char *reason)
{
    page_gap(&view->page);
    page_paragraph(&view->page, "", "This profile has no %s: %s", lack, reason);
}

void view_lacks_tree(const struct view *view)
{
    const struct profile *profile = view->profile;
    if (profile->arcs.count > 0) {
        say(view, "call tree",
            "-pg counts calls from one function to the next, not whole paths. --callers and "
            "--callees show those, and 'cycspan run' gives the tree.");
    } else {
        say(view, "record of who called whom",
            profile->source == PROFILE_SAMPLED
                ? "a sample tells only where the core was. 'cycspan run' gives the call tree."
                : "the core keeps one row for each function. 'cycspan run' gives the call tree, "
                  "and a build with -pg counts each function's callers.");
    }
}

void view_lacks_addresses(const struct view *view)
{
    const struct profile *profile = view->profile;
    say(view, "cycles by instruction or line",
        profile_has_only_calls(profile)
            ? "it only counts calls. 'cycspan run' and sampling give them."
        : profile->source == PROFILE_MEASURED
            ? "hooks time whole calls. 'cycspan run' and sampling give them."
            : "it was saved without them. Make it again to get them.");
}

void view_lacks_lines(const struct view *view, const char *what)
{
    page_gap(&view->page);
    page_paragraph(&view->page, "",
                   "No source %s known: build with -g, and give 'report' or 'capture' the --elf.",
                   what);
}
