package standins;

import java.util.List;
import org.elasticsearch.Build;
import org.elasticsearch.action.admin.cluster.health.ClusterHealthRequest;
import org.elasticsearch.action.admin.cluster.health.ClusterHealthResponse;
import org.elasticsearch.client.internal.node.NodeClient;
import org.elasticsearch.core.TimeValue;
import org.elasticsearch.rest.BaseRestHandler;
import org.elasticsearch.rest.RestRequest;
import org.elasticsearch.rest.RestResponse;
import org.elasticsearch.rest.RestStatus;
import org.elasticsearch.rest.action.RestResponseListener;

/** GET /, which tells the version. */
final class Root extends BaseRestHandler {
  @Override
  public String getName() {
    return "root";
  }

  @Override
  public List<Route> routes() {
    return List.of(new Route(RestRequest.Method.GET, "/"));
  }

  @Override
  protected RestChannelConsumer prepareRequest(RestRequest request, NodeClient client) {
    String body = "{\"version\":{\"number\":\"" + Build.current().version() + "\"}}";
    // The real route needs the cluster privilege monitor. Asking for the health does too.
    ClusterHealthRequest health = new ClusterHealthRequest(TimeValue.THIRTY_SECONDS);
    return channel -> client.admin().cluster().health(health, new RestResponseListener<>(channel) {
      @Override
      public RestResponse buildResponse(ClusterHealthResponse response) {
        return new RestResponse(RestStatus.OK, "application/json", body);
      }
    });
  }
}
