/* Threads, and the contexts that their samples share: thread, processor, flags and labels. */
#ifndef RECORDER_IMAGE_THREADS_H
#define RECORDER_IMAGE_THREADS_H

#include "recorder/image/image.h"

struct image_thread *image_thread(struct image *image, uint32_t tid);
/* The thread's id in the file. */
uint32_t image_thread_file_id(struct image *image, struct image_thread *thread);
uint32_t image_context(struct image *image, struct image_thread *thread,
                       const struct sample_head *head);
void image_name_thread(struct image *image, const struct thread_message *message);
void image_end_thread(struct image *image, uint32_t tid);
void image_define_labels(struct image *image, const struct message *message);
void image_threads_begin_file(struct image *image);
void image_forget_threads(struct image *image);

#endif
