/* MuBu's JSON export from Max, with the tracks `accelerometer` and `gyroscope` in the riot-v2-array layout. */
#pragma once
#include "proto/files/reader.h"

/* Takes nothing from the file, and waits for no more than the first line of one in another format. */
bool md_is_mubu(md_text_file *file);
void md_read_mubu(md_reader *reader);
