#include "daemon/tools/options.h"
#include "daemon/system/log.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* NAN unless the text is a number and then `suffix`. */
static double parse(const char *text, const char *suffix) {
    char *end;
    double value = strtod(text, &end);
    return end == text || strcmp(end, suffix) ? NAN : value;
}

bool md_option_number(const char *name, const char *text, double low, double high, double *value, md_error *error) {
    if (!text) return true;
    *value = parse(text, "");
    return (*value >= low && *value <= high) ||
           md_fail(error, "--%s takes a number from %.10g to %.10g, not \"%s\"", name, low, high, text);
}

bool md_option_whole(const char *name, const char *text, int low, int high, int *value, md_error *error) {
    if (!text) return true;
    double number = parse(text, "");
    if (!(number >= low && number <= high) || number != floor(number))
        return md_fail(error, "--%s takes a whole number from %d to %d, not \"%s\"", name, low, high, text);
    *value = (int)number;
    return true;
}

bool md_option_share(const char *name, const char *text, double *value, md_error *error) {
    if (!text) return true;
    *value = strchr(text, '%') ? parse(text, "%") / 100 : parse(text, "");
    return (*value >= 0 && *value <= 1) ||
           md_fail(error, "--%s takes a share from 0 to 1 or a percentage, as in 0.03 or 3%%, not \"%s\"", name, text);
}

bool md_option_choice(const char *name, const char *text, const char *const *choices, int count, int *index,
                      md_error *error) {
    if (!text) return true;
    for (*index = 0; *index < count; ++*index)
        if (!strcmp(text, choices[*index])) return true;
    md_fail(error, "--%s takes %s", name, choices[0]);
    for (int i = 1; i < count; i++) md_fail(error, "%s%s%s", error->text, i + 1 < count ? ", " : " or ", choices[i]);
    return md_fail(error, "%s, not \"%s\"", error->text, text);
}

int md_exit_with(int status, const md_error *error) {
    md_log(MD_ERROR, "%s", error->text);
    return status;
}
