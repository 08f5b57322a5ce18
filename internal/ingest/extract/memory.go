package extract

import "github.com/klauspost/compress/zstd"

// footprint is what a job has asked Input.Reserve for.
type footprint struct {
	// data counts the object and all that has been unpacked from it. working
	// is the most that a decoder has needed, since they run one at a time.
	data, working int64
}

// hold waits for room for n more bytes of data, before they are allocated.
func (j *job) hold(n int64) error {
	j.memory.data += n
	return j.reserve()
}

// holdWorking waits for room for a decoder that needs n bytes.
func (j *job) holdWorking(n int64) error {
	if n <= j.memory.working {
		return nil
	}
	j.memory.working = n
	return j.reserve()
}

func (j *job) reserve() error {
	if j.in.Reserve == nil {
		return nil
	}
	return j.timer.Exclude(func() error { return j.in.Reserve(j.memory.data + j.memory.working) })
}

// zstdWindow returns the history that a zstd stream's decoder allocates, going
// by its first frame, or 0 for any other data.
func zstdWindow(data []byte) int64 {
	var header zstd.Header
	for header.Decode(data) == nil {
		if !header.Skippable {
			size := header.WindowSize
			if header.SingleSegment {
				size = header.FrameContentSize
			}
			return int64(min(size, maxZstdWindow))
		}
		data = data[min(int64(header.HeaderSize)+int64(header.SkippableSize), int64(len(data))):]
	}
	return 0
}
