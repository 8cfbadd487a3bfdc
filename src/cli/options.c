#include "cli/options.h"

#include <getopt.h>
#include <sys/stat.h>

#define FIRST_LONG_CODE 256

const seqfs_option general_options[] = {
    {"quiet", 'q', FOR_PROGRAM, NULL, .help = "show no progress and no summary"},
    {"help", 'h', FOR_PROGRAM, NULL, .help = "show the command's options, with examples"},
    {0},
};

const seqfs_option *option_set_at(const option_set *self, size_t number) {
    const seqfs_option *row;
    for (row = self->own; row && row->help; row++)
        if (number-- == 0)
            return row;
    for (size_t i = 0; (row = seqfs_option_at(i)); i++)
        if (row->group & self->groups && number-- == 0)
            return row;
    return number < COUNT_OF(general_options) - 1 ? &general_options[number] : NULL;
}

static seqfs_status keep_own(options *self, const seqfs_option *row, const char *value, seqfs_error *error) {
    if (row->value ? !value : !!value)
        return row->value ? fail(error, SEQFS_ERR_INVALID, "needs a value: %s", row->value)
                          : fail(error, SEQFS_ERR_INVALID, "takes no value");
    return array_push(&self->own, ((own_option){row->name, value ? value : ""}), error);
}

seqfs_status options_apply(options *self, const seqfs_option *row, char *value, seqfs_error *error) {
    if (!row->name)
        return mount_options_apply(self, value, error);
    seqfs_status status = row->group == FOR_PROGRAM ? keep_own(self, row, value, error)
                                                    : seqfs_options_set(&self->library, row->name, value, error);
    return status == SEQFS_OK ? status : error_prefix(error, "--%s", row->name);
}

static const seqfs_option *row_for_code(const option_set *takes, int code) {
    if (code >= FIRST_LONG_CODE)
        return option_set_at(takes, (size_t)(code - FIRST_LONG_CODE));
    const seqfs_option *row;
    for (size_t i = 0; (row = option_set_at(takes, i)) && row->letter != code; i++)
        continue;
    return row;
}

/* What follows "=" is never repeated, since it may be a secret. */
static seqfs_status refuse_long(const option_set *takes, const char *word, seqfs_error *error) {
    bytes typed = bytes_of(word, strcspn(word, "="));
    error_set(error, SEQFS_ERR_INVALID, 0, "%s could mean", quote(typed).text);
    size_t matches = 0;
    const seqfs_option *row;
    for (size_t i = 0; (row = option_set_at(takes, i)); i++)
        if (row->name && bytes_start_with(bytes_of_string(row->name), bytes_after(typed, 2)))
            error_add(error, "%s --%s", matches++ ? " or" : "", row->name);
    return matches ? SEQFS_ERR_INVALID : fail(error, SEQFS_ERR_INVALID, "unknown option %s", quote(typed).text);
}

/* For what getopt_long has just refused. */
static seqfs_status refuse(const option_set *takes, int code, char **argv, seqfs_error *error) {
    if (!optopt)
        return refuse_long(takes, argv[optind - 1], error);
    if (optopt < FIRST_LONG_CODE)
        return fail(error, SEQFS_ERR_INVALID, code == ':' ? "-%c needs a value" : "unknown option -%c", optopt);
    return fail(error, SEQFS_ERR_INVALID, "--%s %s", row_for_code(takes, optopt)->name,
                code == ':' ? "needs a value" : "takes no value");
}

seqfs_status options_parse(int argc, char **argv, option_set takes, options *out, seqfs_error *error) {
    *out = (options){takes, .library = {.size = sizeof(seqfs_options)}};
    AUTO_ARRAY(struct option) longs = {0};
    AUTO_BUFFER letters = {0};
    buffer_printf(&letters, ":");
    const seqfs_option *row;
    for (size_t i = 0; (row = option_set_at(&takes, i)); i++) {
        if (row->name)
            TRY(array_push(&longs, ((struct option){row->name, !!row->value, NULL, FIRST_LONG_CODE + (int)i}), error));
        if (row->letter)
            buffer_printf(&letters, "%c%s", row->letter, row->value ? ":" : "");
    }
    TRY(array_push(&longs, (struct option){0}, error));
    TRY(buffer_check(&letters, error));
    seqfs_status first = SEQFS_OK;
    for (int code; (code = getopt_long(argc, argv, (const char *)letters.data, longs.items, NULL)) != -1;) {
        seqfs_error *why = first == SEQFS_OK ? error : &(seqfs_error){0};
        row = row_for_code(&takes, code);
        seqfs_status status =
            row ? options_apply(out, row, row->value ? optarg : NULL, why) : refuse(&takes, code, argv, why);
        first = first == SEQFS_OK ? status : first;
    }
    out->operands = (const char *const *)argv + optind;
    out->operand_count = (size_t)(argc - optind);
    return first;
}

void options_free(options *self) {
    seqfs_context_close(self->library.context);
    seqfs_options_free(&self->library);
    array_free(&self->own);
    buffer_free(&self->kernel_options);
}

const char *options_get(const options *self, const char *name) {
    for (size_t i = self->own.count; i-- > 0;)
        if (!strcmp(self->own.items[i].name, name))
            return self->own.items[i].value;
    return seqfs_options_get(&self->library, name);
}

bool options_mean_input(const char *operand) {
    return !strcmp(operand, "-") && lstat("-", &(struct stat){0}) != 0;
}
