#include "daemon/web/pages.h"

#include <string.h>

static const unsigned char dashboard_html[] = {
#embed "dashboard/index.html"
};

static const md_page pages[] = {
    {"/", "text/html; charset=utf-8", dashboard_html, sizeof dashboard_html},
};

const md_page *md_page_find(const char *path) {
    for (size_t i = 0; i < sizeof pages / sizeof *pages; i++)
        if (strcmp(pages[i].path, path) == 0) return &pages[i];
    return nullptr;
}
