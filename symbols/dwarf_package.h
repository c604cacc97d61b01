/* Split DWARF that has been packed into PROGRAM.dwp. libdw before 0.191 reads only .dwo files, so
 * a unit's slices of the package are handed to it as such a file, in memory. */
#ifndef SYMBOLS_DWARF_PACKAGE_H
#define SYMBOLS_DWARF_PACKAGE_H

#include <elfutils/libdw.h>

struct dwarf_package;

/* The package beside a module, or NULL. */
struct dwarf_package *dwarf_package_open(const char *module_path);
void dwarf_package_close(struct dwarf_package *package);

/* NULL when the package lacks that unit. libdw does not join the two: ask the skeleton for files
 * and lines, and for the base address of ranges. */
Dwarf *dwarf_package_open_unit(struct dwarf_package *package, Dwarf_Die *skeleton, Dwarf_Die *root);
void dwarf_package_close_unit(Dwarf *unit);

#endif
