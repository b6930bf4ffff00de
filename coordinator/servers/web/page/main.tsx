import { render } from 'preact';
import { App } from './app.tsx';
import './styles/base.css';
import './styles/workbench.css';
import './styles/editor.css';
import './styles/results.css';
import './styles/profile.css';
import './styles/views.css';

render(<App />, document.body);
