/* Names the unforced thunks that keep environments alive, in the child that takes a snapshot. */
#ifndef LANGUAGES_NIX_HOLDERS_H
#define LANGUAGES_NIX_HOLDERS_H

void nix_holders_describe(void);

#endif
