package simulate

import (
	"context"
	"encoding/json"
	"io"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// resource is a kind of custom resource in one namespace. Unlike the dynamic client, it does not decode what
// the server sends, which would be much of this program's work.
type resource struct {
	client rest.Interface
	path   string
}

// resource returns one of Argo's.
func (c *Cluster) resource(namespace, plural string) resource {
	return c.resourceOf("argoproj.io/v1alpha1", namespace, plural)
}

func (c *Cluster) resourceOf(groupVersion, namespace, plural string) resource {
	return resource{c.Clientset.CoreV1().RESTClient(), "/apis/" + groupVersion + "/namespaces/" + namespace + "/" + plural}
}

func (r resource) create(ctx context.Context, object any) error {
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	return r.client.Post().AbsPath(r.path).SetHeader("Content-Type", "application/json").Body(body).Do(ctx).Error()
}

func (r resource) patch(ctx context.Context, name string, patch any) error {
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	return r.client.Patch(types.MergePatchType).AbsPath(r.path, name).Body(body).Do(ctx).Error()
}

func (r resource) get(ctx context.Context, name string) ([]byte, error) {
	return r.client.Get().AbsPath(r.path, name).DoRaw(ctx)
}

func (r resource) deleteAll(ctx context.Context) error {
	return r.client.Delete().AbsPath(r.path).Do(ctx).Error()
}

// watch returns the events as a stream of JSON. It may start in the past, which a new namespace does not have.
func (r resource) watch(ctx context.Context) (io.ReadCloser, error) {
	return r.client.Get().AbsPath(r.path).Param("watch", "true").Param("resourceVersion", "0").Stream(ctx)
}
