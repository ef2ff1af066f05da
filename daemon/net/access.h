/* Who may do what. Sensors cannot authenticate, so the local network may publish; reading and commands are for this
 * machine, or for whoever has the token. */
#pragma once
#include "config/settings.h"
#include <uv.h>

typedef struct {
    const md_settings *settings;
    char *token;
    char hostname[UV_MAXHOSTNAMESIZE];
    uv_interface_address_t *interfaces;
    int interface_count;
    uint64_t listed_ns; /* when they were */
} md_access;

/* What an HTTP request says about its sender. An absent header is nullptr. */
typedef struct {
    md_host peer;
    const char *host, *origin, *token;
    bool is_forwarded, is_over_tls;
} md_credentials;

typedef enum : int { MD_TO_SEE_PAGES, MD_TO_PUBLISH, MD_TO_READ, MD_TO_COMMAND } md_right;

#define MD_MAY_NOT_PUBLISH "this host is not on a network that may publish: add it to access.allow"

/* Reads the token from the state folder, or makes it. */
void md_access_start(md_access *access, const md_settings *settings);
void md_access_free(md_access *access);
/* A new string, or nullptr if the caller cannot read the file. */
char *md_token_read(const char *state_dir);

/* Brings `interfaces` up to date. */
void md_access_refresh(md_access *access);
bool md_is_this_machine(md_access *access, md_host host);
bool md_is_private(md_host host);
bool md_may_publish(md_access *access, md_host host);
bool md_may_command_by_osc(md_access *access, md_host host);
/* Why a request may not do this, and what to do about it; nullptr if it may. */
const char *md_access_refusal(md_access *access, const md_credentials *who, md_right right);
