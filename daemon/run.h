/* What the command line can run. Each takes its own arguments, its name first, and returns the exit status. */
#pragma once

enum { MD_EXIT_OK, MD_EXIT_FAILURE, MD_EXIT_USAGE };

int md_run_bridge(int argc, char **argv);
int md_run_check(int argc, char **argv);
int md_run_process(int argc, char **argv);
int md_run_replay(int argc, char **argv);
int md_run_simulate(int argc, char **argv);
int md_run_status(int argc, char **argv);
