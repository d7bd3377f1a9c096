/* SPDX-License-Identifier: MIT */
/* cycspan check */
#include "check/check.h"
#include "cli/cli.h"
#include "export/common/layout.h"

static enum cli_status check(int argc, char **argv)
{
    const char *path = cli_parse(&check_command, (const struct cli_group[]){{0}}, argc, argv)[0];
    struct error error;
    struct findings findings = {0};
    struct image *image = image_open(path, &error);
    if (!image || !check_image(image, &findings, &error)) {
        cli_fail("%s", error.text);
    }

    const struct page page = {.stream = stdout, .width = cli_width(stdout)};
    enum cli_status status = CLI_FINE;
    page_paragraph(&page, "", "%s: %zu functions with hooks, %zu with -pg.%s", path,
                   findings.hooked_functions, findings.counted_functions,
                   findings.list.count ? "" : " Nothing is amiss.");
    for (size_t i = 0; i < findings.list.count; i++) {
        const struct finding *finding = &findings.list.items[i];
        putchar('\n');
        page_paragraph(&page, finding->is_error ? "Error: " : "Advice: ", "%s", finding->problem);
        page_paragraph(&page, "  Cure: ", "%s", finding->cure);
        if (finding->flag) {
            printf("  Flag: %s\n", finding->flag); /* on one line, to be pasted */
        }
        status = finding->is_error ? CLI_CHECK_FAILED : status;
    }
    findings_free(&findings);
    image_close(image);
    return status;
}

const struct cli_command check_command = {
    .name = "check",
    .operands = "FIRMWARE.elf",
    .summary = "Find instrumentation that would break the firmware or mislead",
    .examples = "  cycspan check firmware.elf\n",
    .main = check,
};
