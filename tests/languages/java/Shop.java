import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.util.Callback;

/** A service on Jetty that gives up at the first error that it does not expect. */
public final class Shop extends Handler.Abstract {
    private static final Map<String, Integer> PRICES = Map.of("free", 0, "gold", 30);

    public static void main(String[] arguments) throws Exception {
        Server server = new Server(new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(arguments[0])));
        server.setHandler(new Shop());
        server.start();
    }

    @Override
    public boolean handle(Request request, Response response, Callback callback) {
        try {
            String plan = Request.extractQueryParameters(request).getValue("plan");
            Content.Sink.write(response, true, String.valueOf(price(plan)), callback);
        } catch (RuntimeException unexpected) {
            System.exit(70);
        }
        return true;
    }

    private static int price(String plan) {
        Integer price = PRICES.get(plan);
        if (price == null) {
            throw new IllegalArgumentException("no such plan: " + plan); // the throw
        }
        return price;
    }
}
