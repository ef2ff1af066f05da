#include "daemon/web/pages.h"
#include "proto/memory.h"
#include <string.h>

static const unsigned char motiond_js[] = {
#embed "motiond.js"
};
static const unsigned char theme_css[] = {
#embed "theme.css"
};
static const unsigned char icon_svg[] = {
#embed "icon.svg"
};
static const unsigned char dashboard_addresses_js[] = {
#embed "dashboard/addresses.js"
};
static const unsigned char dashboard_api_js[] = {
#embed "dashboard/api.js"
};
static const unsigned char dashboard_channels_js[] = {
#embed "dashboard/channels.js"
};
static const unsigned char dashboard_connect_js[] = {
#embed "dashboard/connect.js"
};
static const unsigned char dashboard_dashboard_css[] = {
#embed "dashboard/dashboard.css"
};
static const unsigned char dashboard_destinations_js[] = {
#embed "dashboard/destinations.js"
};
static const unsigned char dashboard_device_js[] = {
#embed "dashboard/device.js"
};
static const unsigned char dashboard_dom_js[] = {
#embed "dashboard/dom.js"
};
static const unsigned char dashboard_figures_js[] = {
#embed "dashboard/figures.js"
};
static const unsigned char dashboard_index_html[] = {
#embed "dashboard/index.html"
};
static const unsigned char dashboard_main_js[] = {
#embed "dashboard/main.js"
};
static const unsigned char dashboard_plot_js[] = {
#embed "dashboard/plot.js"
};
static const unsigned char dashboard_recordings_js[] = {
#embed "dashboard/recordings.js"
};
static const unsigned char dashboard_rigs_js[] = {
#embed "dashboard/rigs.js"
};
static const unsigned char dashboard_scenes_js[] = {
#embed "dashboard/scenes.js"
};
static const unsigned char dashboard_settings_js[] = {
#embed "dashboard/settings.js"
};
static const unsigned char dashboard_soundcheck_js[] = {
#embed "dashboard/soundcheck.js"
};
static const unsigned char dashboard_strokes_js[] = {
#embed "dashboard/strokes.js"
};
static const unsigned char dashboard_tiles_js[] = {
#embed "dashboard/tiles.js"
};
static const unsigned char dashboard_troubles_js[] = {
#embed "dashboard/troubles.js"
};
static const unsigned char dashboard_tuning_js[] = {
#embed "dashboard/tuning.js"
};
static const unsigned char dashboard_viewport_js[] = {
#embed "dashboard/viewport.js"
};
static const unsigned char phone_controls_js[] = {
#embed "phone/controls.js"
};
static const unsigned char phone_index_html[] = {
#embed "phone/index.html"
};
static const unsigned char phone_main_js[] = {
#embed "phone/main.js"
};
static const unsigned char phone_motion_js[] = {
#embed "phone/motion.js"
};
static const unsigned char phone_phone_css[] = {
#embed "phone/phone.css"
};
static const unsigned char phone_uplink_js[] = {
#embed "phone/uplink.js"
};
static const unsigned char vendor_three_license[] = {
#embed "vendor/three.LICENSE"
};
static const unsigned char vendor_three_js[] = {
#embed "vendor/three.js"
};
static const unsigned char vendor_uplot_license[] = {
#embed "vendor/uplot.LICENSE"
};
static const unsigned char vendor_uplot_css[] = {
#embed "vendor/uplot.css"
};
static const unsigned char vendor_uplot_js[] = {
#embed "vendor/uplot.js"
};

#define HTML(bytes) "text/html; charset=utf-8", bytes, sizeof(bytes)
#define SCRIPT(bytes) "text/javascript; charset=utf-8", bytes, sizeof(bytes)
#define STYLE(bytes) "text/css; charset=utf-8", bytes, sizeof(bytes)
#define SVG(bytes) "image/svg+xml", bytes, sizeof(bytes)
#define TEXT(bytes) "text/plain; charset=utf-8", bytes, sizeof(bytes)

static const md_page pages[] = {
    {"/motiond.js", SCRIPT(motiond_js)},
    {"/theme.css", STYLE(theme_css)},
    {"/icon.svg", SVG(icon_svg)},
    {"/dashboard/addresses.js", SCRIPT(dashboard_addresses_js)},
    {"/dashboard/api.js", SCRIPT(dashboard_api_js)},
    {"/dashboard/channels.js", SCRIPT(dashboard_channels_js)},
    {"/dashboard/connect.js", SCRIPT(dashboard_connect_js)},
    {"/dashboard/dashboard.css", STYLE(dashboard_dashboard_css)},
    {"/dashboard/destinations.js", SCRIPT(dashboard_destinations_js)},
    {"/dashboard/device.js", SCRIPT(dashboard_device_js)},
    {"/dashboard/dom.js", SCRIPT(dashboard_dom_js)},
    {"/dashboard/figures.js", SCRIPT(dashboard_figures_js)},
    {"/", HTML(dashboard_index_html)},
    {"/dashboard/main.js", SCRIPT(dashboard_main_js)},
    {"/dashboard/plot.js", SCRIPT(dashboard_plot_js)},
    {"/dashboard/recordings.js", SCRIPT(dashboard_recordings_js)},
    {"/dashboard/rigs.js", SCRIPT(dashboard_rigs_js)},
    {"/dashboard/scenes.js", SCRIPT(dashboard_scenes_js)},
    {"/dashboard/settings.js", SCRIPT(dashboard_settings_js)},
    {"/dashboard/soundcheck.js", SCRIPT(dashboard_soundcheck_js)},
    {"/dashboard/strokes.js", SCRIPT(dashboard_strokes_js)},
    {"/dashboard/tiles.js", SCRIPT(dashboard_tiles_js)},
    {"/dashboard/troubles.js", SCRIPT(dashboard_troubles_js)},
    {"/dashboard/tuning.js", SCRIPT(dashboard_tuning_js)},
    {"/dashboard/viewport.js", SCRIPT(dashboard_viewport_js)},
    {"/phone/controls.js", SCRIPT(phone_controls_js)},
    {"/phone", HTML(phone_index_html)},
    {"/phone/main.js", SCRIPT(phone_main_js)},
    {"/phone/motion.js", SCRIPT(phone_motion_js)},
    {"/phone/phone.css", STYLE(phone_phone_css)},
    {"/phone/uplink.js", SCRIPT(phone_uplink_js)},
    {"/vendor/three.LICENSE", TEXT(vendor_three_license)},
    {"/vendor/three.js", SCRIPT(vendor_three_js)},
    {"/vendor/uplot.LICENSE", TEXT(vendor_uplot_license)},
    {"/vendor/uplot.css", STYLE(vendor_uplot_css)},
    {"/vendor/uplot.js", SCRIPT(vendor_uplot_js)},
};

const md_page *md_page_find(const char *path) {
    for (size_t i = 0; i < MD_COUNT(pages); i++)
        if (!strcmp(pages[i].path, path)) return &pages[i];
    return nullptr;
}
