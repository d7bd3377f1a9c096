/* SPDX-License-Identifier: MIT */
/* Whatever a reader accepts goes on to the exporters, which trust it. */
#include "export/format.h"
#include "profile/json.h"
#include "profile/names.h"
#include "readers.h"

struct output {
    char *bytes;
    size_t size;
};

static struct output export(const struct export_format *format, const struct profile *profile,
                            const struct export_options *options)
{
    struct output output;
    FILE *stream = open_memstream(&output.bytes, &output.size);
    format->write(profile, options, stream);
    fclose(stream);
    return output;
}

static void read_back(const struct profile *profile, struct profile *copy)
{
    struct output saved =
        export(export_format_of_path("saved.json"), profile, &(struct export_options){0});
    json_t *document = json_loadb(saved.bytes, saved.size, JSON_REJECT_DUPLICATES, NULL);
    struct error error = {"it is not JSON"};
    if (!document || !profile_from_json(document, "saved.json", copy, &error)) {
        fprintf(stderr, "%s\nThis does not read back: %s\n", saved.bytes, error.text);
        abort();
    }
    json_decref(document);
    free(saved.bytes);
}

static void compare(const struct export_format *format, const struct profile *profile,
                    const struct profile *copy, const struct export_options *options)
{
    struct output before = export(format, profile, options);
    struct output after = export(format, copy, options);
    if (before.size != after.size || memcmp(before.bytes, after.bytes, before.size) != 0) {
        fprintf(stderr, "%s\nOnce saved, that %s becomes:\n%s\n", before.bytes, format->name,
                after.bytes);
        abort();
    }
    free(before.bytes);
    free(after.bytes);
}

void check_profile(struct profile *profile, const struct image *image)
{
    profile_name_functions(profile, image);
    struct profile copy = {0};
    read_back(profile, &copy);
    for (const struct export_format *format = export_formats; format->name; format++) {
        compare(format, profile, &copy, &(struct export_options){0});
    }
    compare(export_formats, profile, &copy, &(struct export_options){.top = 2, .width = 40});
    profile_free(&copy);
    profile_free(profile);
}
