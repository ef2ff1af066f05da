/* A value for each device of a file, in bounded memory. */
#pragma once
#include "proto/memory.h"

/* Set the first two fields and leave the rest zero. */
typedef struct {
    size_t value_size;
    void (*release)(void *value); /* may be nullptr */
    struct md_device_row *rows;
    md_buffer key;
} md_device_table;

/* The device's value, all zeros at first. Past max_devices, the one that came first is forgotten. */
void *md_device_table_get(md_device_table *table, const char *source, const char *id, int max_devices);
void md_device_table_free(md_device_table *table);
