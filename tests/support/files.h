/* Model files that are told apart by their text. */
#ifndef TESTS_FILES_H
#define TESTS_FILES_H

#include "support/testing.h"

unnorm_model *model_with(const char *text);
void save(const char *path, const char *text);
void assert_holds(const char *path, const char *text);

#endif
