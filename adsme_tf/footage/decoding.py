"""Decoding one video file past any damage. The frames after a gap keep the numbers and times of the whole file."""

import heapq
import math
from collections import deque
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path
from statistics import median

import av

from adsme_tf.footage.containers import Container, declared_end, lacks_bytes, playing_rate

_IN_FLIGHT = 40  # packets that decoder threads and reordering can hold, so that a fault shows this much later
_LEADING = 4  # packets before the first picture, at most, in a sound file
_JUMP = 1.5  # usual frame intervals, from which a frame may be missing
_RESTART_S = 1.0  # a clock that jumps further than this may be another recording's, joined to the first
# These demuxers skip damage without a word. More bytes than this between two packets are not the container's own.
_OVERHEAD = {"matroska,webm": 128, "flv": 128, "asf": 8192, "avi": math.inf}
_TRAILER, _INDEX_BYTES = 4096, 64  # that may follow the last packet: tags, and an index entry for each frame


class Decoder:
    """Iterate for each sound picture with its frame number and its seconds from the first frame.

    A jump in the timestamps is damage only where FFmpeg met a fault nearby: cameras drop and hold frames too.
    """

    def __init__(self, path: Path, container: Container) -> None:
        self.lost: list[tuple[int, int]] = []  # the first and last frame of each damaged run
        self.cut_short = False
        self.exact_times = True  # every time is the frame's own timestamp
        self.frames, self.seconds = 0, 0.0  # so far, the damaged frames too
        self._path, self._container, self._stream = path, container, container.streams.video[0]
        self._format, self._is_mp4 = container.format.name, "mp4" in container.format.name
        # These keep only the order of storing, and FFmpeg's guess of when a B-frame is shown is wrong.
        self._by_storing = self._format in ("avi", "asf")
        self._intervals = deque([1 / (playing_rate(container) or 25)], maxlen=15)
        self._awaited: list[float] = []  # a heap of the timestamps of packets that have given no picture yet
        self._packets = 0
        # The latest packets at which decoding failed, bytes were skipped, and data was incomplete.
        self._fault_at = self._skip_at = self._torn_at = -_IN_FLIGHT
        self._block, self._position, self._end = 0, 0, 0.0  # the last packet's first and last byte; the latest time

    def __iter__(self) -> Iterator[tuple[av.VideoFrame, int, float]]:
        origin, time, usual = None, 0.0, self._intervals[0]
        for picture in self._pictures():
            stamp = self._seconds(picture.dts if self._by_storing else picture.pts)
            unseen, usual = self._passed(stamp), median(self._intervals)
            if origin is None:
                self._lose(missing := self._missing_at_start(len(unseen)))
                origin, time = (stamp or 0.0) - missing * usual, missing * usual
            elif stamp is None or stamp - origin <= time:
                time += usual  # a lost or repeated stamp keeps the pace
                self.exact_times = False
                if stamp is not None and stamp - origin < time - _RESTART_S:
                    origin = stamp - time
            else:
                wait, time = stamp - origin - time, stamp - origin
                self._lose(missing := self._missing(wait / usual, len(unseen), picture.key_frame and wait > _RESTART_S))
                self._intervals.append(wait / (missing + 1))
            self.seconds = time + usual
            if picture.is_corrupt:
                self._lose(1)
            else:
                self.frames += 1
                yield picture, self.frames - 1, time
        if not self.cut_short and (self._is_mp4 or self._is_recent(self._fault_at)):
            self._lose(sum(stamp > (origin or 0) + time + 0.75 * usual for stamp in self._awaited))

    def _missing_at_start(self, unseen: int) -> int:
        """A few packets may lead up to the first key frame, and a broadcast stream may begin anywhere."""
        unseen -= self._by_storing * self._stream.codec_context.reorder_depth
        is_damage = unseen > _LEADING or self._fault_at >= 0
        return max(0, unseen) if is_damage and not self._format.startswith("mpeg") else 0

    def _missing(self, intervals: float, unseen: int, may_be_seam: bool) -> int:
        """How many frames damage took from a wait of so many usual intervals, in which `unseen` packets gave none."""
        if intervals < _JUMP:
            return 0
        # Transport streams that are joined end to end seem torn at the seam.
        if self._is_recent(self._skip_at) or (self._is_recent(self._torn_at) and not may_be_seam):
            return round(intervals) - 1
        if self._is_mp4:  # its index lists every packet, so none can vanish
            return unseen if self._fault_at >= 0 else 0
        return round(intervals) - 1 if self._is_recent(self._fault_at) or (unseen and self._fault_at >= 0) else 0

    def _is_recent(self, packet: int) -> bool:
        return self._packets - packet < _IN_FLIGHT

    def _lose(self, count: int) -> None:
        if count:
            first = self.lost.pop()[0] if self.lost and self.lost[-1][1] == self.frames - 1 else self.frames
            self.frames += count
            self.lost.append((first, self.frames - 1))

    def _passed(self, stamp: float | None) -> list[float]:
        """The awaited timestamps before this one, whose pictures will now never come."""
        passed = []
        while stamp is not None and self._awaited and self._awaited[0] <= stamp:
            passed.append(heapq.heappop(self._awaited))
        return [earlier for earlier in passed if earlier != stamp]

    def _seconds(self, stamp: int | None) -> float | None:
        base = self._stream.time_base
        return None if stamp is None or not base else stamp * base.numerator / base.denominator

    def _pictures(self) -> Iterator[av.VideoFrame]:
        # One packet is read ahead, since ASF shows skipped bytes only in the position of the next.
        for packet, _ in pairwise(chain(self._video_packets(), [None])):
            assert packet is not None
            stamp = self._seconds(packet.dts if self._by_storing else packet.pts)
            if stamp is not None and not packet.is_discard:
                heapq.heappush(self._awaited, stamp)
            yield from self._decode(packet)
        yield from self._decode(None)

    def _decode(self, packet: av.Packet | None) -> Iterator[av.VideoFrame]:
        try:
            for picture in self._stream.decode(packet):
                if picture.is_corrupt:
                    self._fault_at = self._packets
                yield picture
        except av.FFmpegError:
            self._fault_at = self._packets

    def _video_packets(self) -> Iterator[av.Packet]:
        """Also notes what the demuxer skips, and whether the file ends early."""
        # FFmpeg counts an AVI file's frames as it meets them, so skipped ones would shift the rest. The index knows.
        entries = [(e.pos + 8, e.timestamp) for e in self._stream.index_entries] if self._format == "avi" else []
        places = {position: place for place, (position, _) in enumerate(entries)}
        torn = False
        try:
            for packet in self._container.demux(*[self._stream] * (self._format not in _OVERHEAD)):
                if packet.size:
                    self._advance(packet)
                if not packet.size or packet.stream_index != self._stream.index:
                    continue
                if packet.is_corrupt:
                    self._torn_at = self._packets
                if (place := places.get(packet.pos or 0, -1)) >= self._packets:
                    for _, stamp in entries[self._packets : place]:
                        heapq.heappush(self._awaited, self._seconds(stamp) or 0.0)
                        self._fault_at = self._packets = place
                    packet.dts = entries[place][1]
                torn, self._packets = packet.is_corrupt, self._packets + 1
                yield packet
        except av.FFmpegError:
            torn = True
        self.cut_short = torn or self._packets < len(entries) or self._ends_early()
        if self.cut_short:  # frames that are shown before the last one may have been stored after it
            self._skip_at = self._packets

    def _advance(self, packet: av.Packet) -> None:
        if self._format not in _OVERHEAD or packet.pos is None:
            return
        if self._position and packet.pos - self._position > _OVERHEAD[self._format]:
            self._skip_at = self._packets
        size = packet.size + sum(data.data_size for data in packet.iter_sidedata())
        # Several packets of one block share its position.
        self._position = (self._position if packet.pos == self._block else packet.pos) + size
        self._block, stamp = packet.pos, packet.dts if packet.pts is None else packet.pts
        self._end = max(self._end, float(((stamp or 0) + (packet.duration or 0)) * (packet.time_base or 0)))

    def _ends_early(self) -> bool:
        """A wrong length in a header is no damage, unless bytes are missing too or could not be read."""
        if self._is_mp4:
            return self._packets < sum(entry.size > 0 for entry in self._stream.index_entries)
        declared, unread = declared_end(self._container), self._path.stat().st_size - self._position
        if declared is not None and declared - self._end < 0.75 * median(self._intervals):
            # All is there but perhaps an index; or else a last frame that is shown earlier than it is stored.
            return unread < _OVERHEAD[self._format] < math.inf and lacks_bytes(self._path)
        return lacks_bytes(self._path) or (declared is not None and unread > _TRAILER + _INDEX_BYTES * self._packets)
