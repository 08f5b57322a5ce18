package record

import (
	"cmp"
	"fmt"

	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// CopyKey returns a copy's key in the inbox topic, which only its duplicates share.
func CopyKey(c *pb.Copy) []byte {
	return fmt.Appendf(nil, "%d %s %d %s", c.GetKind(), c.GetOrigin().GetLog(), c.GetOrigin().GetOffset(), c.GetId())
}

// CompareOrigins orders two copies of one id, oldest first.
func CompareOrigins(a, b *pb.Origin) int {
	if a.GetLog() == b.GetLog() {
		return cmp.Compare(a.GetOffset(), b.GetOffset())
	}
	return cmp.Or(a.GetTime().AsTime().Compare(b.GetTime().AsTime()), cmp.Compare(a.GetLog(), b.GetLog()))
}

// OriginLog names a partition of one incarnation of a topic. Offsets compare only within one log.
func OriginLog(topic, topicID string, partition int) string {
	return fmt.Sprintf("%s/%s/%d", topic, topicID, partition)
}
