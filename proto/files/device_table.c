#include "proto/files/device_table.h"
#include <stdlib.h>
#include <uthash.h>

typedef struct md_device_row {
    UT_hash_handle hh;
    alignas(8) char bytes[]; /* the value, then the key */
} row;

static void free_row(const md_device_table *table, row *old) {
    if (table->release) table->release(old->bytes);
    free(old);
}

void *md_device_table_get(md_device_table *table, const char *source, const char *id, int max_devices) {
    md_buffer *key = &table->key;
    key->size = 0;
    md_buffer_add(key, source, strlen(source) + 1);
    md_buffer_add_text(key, id);
    row *found;
    HASH_FIND(hh, table->rows, key->data, key->size, found);
    if (found) return found->bytes;

    row *fresh = md_alloc(sizeof *fresh + table->value_size + key->size);
    const char *kept_key = memcpy(fresh->bytes + table->value_size, key->data, key->size);
    HASH_ADD_KEYPTR(hh, table->rows, kept_key, key->size, fresh);
    row *oldest = table->rows;
    if (oldest != fresh && (int)HASH_COUNT(table->rows) > max_devices) {
        HASH_DEL(table->rows, oldest);
        free_row(table, oldest);
    }
    return fresh->bytes;
}

void md_device_table_free(md_device_table *table) {
    row *old = table->rows;
    HASH_CLEAR(hh, table->rows);
    for (row *next; old; old = next) {
        next = old->hh.next;
        free_row(table, old);
    }
    md_buffer_free(&table->key);
}
